"""The type checkers, linters and formatters of Python."""

from stages.toolkit.project.languages.tools import Tool

TOOLS = (
    Tool("mypy", "types", "python"),
    Tool("ty check", "types", "python"),
    Tool("ruff check", "lint", "python", fix="--fix"),
    Tool("flake8", "lint", "python"),
    Tool("ruff format", "format", "python", "--check", ""),
    Tool("black", "format", "python", "--check", ""),
)
