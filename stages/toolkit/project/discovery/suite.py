"""One command that runs tests."""

from dataclasses import dataclass

from stages.toolkit.project.runners.runner import Runner
from stages.toolkit.project.shell import ShellCommand


@dataclass(frozen=True)
class Suite:
    command: ShellCommand
    runner: Runner
    before: tuple[ShellCommand, ...] = ()  # What builds or generates the files that it needs.
    entry_files: tuple[str, ...] = ()  # The scripts that say how it runs. Each run takes them from the base.
    fallback: tuple["Suite", ...] = ()  # The runners themselves, for when the command stops before it starts any.
