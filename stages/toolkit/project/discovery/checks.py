"""The type checkers, linters and formatters that Arcus knows, and how each is made to check or to fix."""

from dataclasses import dataclass
from typing import Literal

from stages.toolkit.project.shell import ShellCommand

CheckName = Literal["types", "build", "smoke", "lint", "format"]


@dataclass(frozen=True)
class Tool:
    program: str
    kind: CheckName
    ecosystem: str
    check: str = ""  # The flag with which it only reports.
    fix: str | None = None  # The flag with which it edits, or None if it cannot.


TOOLS = (
    Tool("mypy", "types", "python"),
    Tool("ty check", "types", "python"),
    Tool("ruff check", "lint", "python", fix="--fix"),
    Tool("flake8", "lint", "python"),
    Tool("ruff format", "format", "python", "--check", ""),
    Tool("black", "format", "python", "--check", ""),
    Tool("tsc", "types", "node"),
    Tool("vue-tsc", "types", "node"),
    Tool("eslint", "lint", "node", fix="--fix"),
    Tool("oxlint", "lint", "node", fix="--fix"),
    Tool("xo", "lint", "node", fix="--fix"),
    Tool("standard", "lint", "node", fix="--fix"),
    Tool("biome lint", "lint", "node", fix="--write"),
    Tool("biome check", "lint", "node", fix="--write"),
    Tool("biome format", "format", "node", fix="--write"),
    Tool("prettier", "format", "node", "--check", "--write"),
    Tool("go build", "build", "go"),
    Tool("go vet", "lint", "go"),
    Tool("gofmt", "format", "go", "-l", "-w"),
    Tool("cargo build", "build", "rust"),
    Tool("cargo check", "build", "rust"),
    Tool("cargo clippy", "lint", "rust"),
    Tool("cargo fmt", "format", "rust", "--check", ""),
)
MODE_FLAGS = ("--check", "--diff", "--write", "--fix", "--list-different", "--no-fix")
SHORT_MODE_FLAGS = {"prettier": ("-c", "-l", "-w"), "gofmt": ("-l", "-d", "-w")}


def tool_of(command: ShellCommand) -> Tool | None:
    if {"--version", "--watch", "--help"} & set(command.argv):
        return None
    return next((tool for tool in TOOLS if command.starts_with(*tool.program.split())), None)


def kind_of(command: ShellCommand) -> CheckName | None:
    if any(name in ("build", "prebuild") for name in command.via):
        return "build"
    return tool.kind if (tool := tool_of(command)) else None


def checking(command: ShellCommand) -> ShellCommand:
    tool = tool_of(command)
    return _in_mode(command, tool, tool.check) if tool and tool.fix is not None else command


def fixing(command: ShellCommand) -> ShellCommand | None:
    """The command in its fix mode. One that Arcus does not know is taken to be in it already."""
    tool = tool_of(command)
    if tool is None:
        return command
    return None if tool.fix is None else _in_mode(command, tool, tool.fix)


def _in_mode(command: ShellCommand, tool: Tool, flag: str) -> ShellCommand:
    words = command.without(flags=(*MODE_FLAGS, *SHORT_MODE_FLAGS.get(tool.program, ()))).words
    count = len(tool.program.split())
    return command.with_words([*words[:count], *flag.split(), *words[count:]])
