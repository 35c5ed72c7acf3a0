"""Describes a type checker, compiler, linter or formatter."""

from collections.abc import Iterable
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
    per_file: bool = False  # It follows no imports, so an edit to one file brings no error in another.
    crash_codes: tuple[int, ...] = ()  # The exit codes with which it says that it could not do its work.
    is_supplied: bool = True  # By the toolchain or by set-up. Otherwise it runs only where the machine has it.


def find_tool(tools: Iterable[Tool], command: ShellCommand) -> Tool | None:
    """The one of `tools` that the command runs as a check."""
    if {"--version", "--watch", "--help"} & set(command.argv):
        return None
    return next((tool for tool in tools if command.starts_with(*tool.program.split())), None)
