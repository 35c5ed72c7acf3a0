"""A repository's linters, formatters, type checkers and builds: finding them, running them, reading their errors."""
