"""What all test runners share, and the report formats that belong to no one language."""
