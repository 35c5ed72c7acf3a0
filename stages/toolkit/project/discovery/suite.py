"""One command that runs tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from stages.toolkit.project.layout import Layout
from stages.toolkit.project.runners.runner import Runner
from stages.toolkit.project.shell import ShellCommand, join


@dataclass(frozen=True)
class Suite:
    command: ShellCommand
    runner: Runner
    before: tuple[ShellCommand, ...] = ()  # What builds or generates the files that it needs.
    entry_files: tuple[str, ...] = ()  # The scripts that say how it runs. Each run takes them from the base.
    fallback: tuple["Suite", ...] = ()  # The runners themselves, for when the command stops before it starts any.

    @classmethod
    def of(cls, layout: Layout, command: ShellCommand, runner: Runner, before: Sequence[ShellCommand]) -> Self:
        """The suite that calls a known runner directly."""
        scripts = (join(command.folder, name) for name in runner.entry_files(command))
        entry_files = tuple(path for path in scripts if path in layout.oids)
        return cls(runner.normalise(command), runner, tuple(dict.fromkeys(before)), entry_files)

    @property
    def with_fallback(self) -> tuple["Suite", ...]:
        return (self, *self.fallback)
