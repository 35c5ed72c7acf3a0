"""JavaScript and TypeScript: package managers, test runners and the syntax of tests."""
