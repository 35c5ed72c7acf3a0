"""The type checkers, linters and formatters of Python."""

from stages.toolkit.project.languages.tools import Tool

TOOLS = (
    Tool("mypy", "types", "python", crash_codes=(2,)),
    Tool("pyright", "types", "python", crash_codes=(2, 3, 4)),
    Tool("basedpyright", "types", "python", crash_codes=(2, 3, 4)),
    Tool("pyrefly check", "types", "python"),
    Tool("ty check", "types", "python", crash_codes=(2,)),
    Tool("ruff check", "lint", "python", fix="--fix", per_file=True, crash_codes=(2,)),
    Tool("flake8", "lint", "python", per_file=True, crash_codes=(2,)),
    Tool("pycodestyle", "lint", "python", per_file=True),
    Tool("pydocstyle", "lint", "python", per_file=True),
    Tool("pyflakes", "lint", "python", per_file=True),
    Tool("codespell", "lint", "python", per_file=True),
    Tool("pylint", "lint", "python", crash_codes=(32,)),
    Tool("ruff format", "format", "python", "--check", "", per_file=True, crash_codes=(2,)),
    Tool("black", "format", "python", "--check", "", per_file=True, crash_codes=(2,)),
    Tool("isort", "format", "python", "--check", "", per_file=True),
)
