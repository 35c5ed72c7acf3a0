"""What Arcus must know of a language's package manager."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from stages.toolkit.project.layout import Layout
from stages.toolkit.project.shell import ShellCommand, is_within
from stages.toolkit.sandbox.worktree import Worktree


@dataclass(frozen=True)
class Need:
    """One package to set up."""

    layout: Layout
    folder: str
    seen: Sequence[ShellCommand]  # What the repository runs there, which tells what it needs installed.
    unlocked: bool  # The manifests differ from the base's, so the lock file may be behind them.
    base: Layout  # Entry points come from here, so that a change cannot choose how it is tested.
    tests: Sequence[ShellCommand] = ()  # The commands of its suites.
    versions: Mapping[str, Sequence[str]] = field(default_factory=dict)  # CI's, by toolchain, newest first.
    for_checks: Sequence[ShellCommand] = ()  # What CI installs in the jobs that run its linters and type checkers.


@dataclass(frozen=True)
class SetupSteps:
    """Shell commands, run in the package's folder."""

    toolchain: list[str] = field(default_factory=list)
    dependencies: list[str] = field(default_factory=list)  # `[commands] setup` takes the place of these.
    tools: list[str] = field(default_factory=list)  # What Arcus itself will call.
    warm_up: list[str] = field(default_factory=list)  # With no network. It may fail, and leaves nothing in the tree.


@dataclass(frozen=True)
class Environment:
    """What a worktree's commands need in order to use the installed packages."""

    variables: dict[str, str]
    programs: list[Path] = field(default_factory=list)  # Folders for the PATH.
    during_setup: dict[str, str] = field(default_factory=dict)  # Variables that only set-up gets.
    readable: list[Path] = field(default_factory=list)  # Folders outside the worktree.


@dataclass(frozen=True, kw_only=True, repr=False)
class Ecosystem:
    """How a language's packages are found and set up. A part that does not apply is given as None."""

    name: str
    folders: Callable[[Layout], list[str]]
    usual_commands: Callable[[Layout, str], list[ShellCommand]]
    setup_steps: Callable[[Need], SetupSteps]
    environment: Callable[[Worktree, Layout, list[str]], Environment]
    # Asks the registry for something, so that its hosts are known even if the base has no dependency yet.
    registry_probe: str
    # A regular expression for what its tools print when the machine lacks the version that the project needs.
    wrong_version: str
    # The files of a package that installing compiles or copies, so that a change to one needs a new set-up.
    baked_in: Callable[[Layout, str], list[str]] | None
    # The part of a manifest that decides what is installed, or None if all of it does.
    installed_part: Callable[[Layout, str], object] | None
    # Whether a path that set-up made was built from the tree's source, so that no other tree may use it.
    is_build_output: Callable[[Layout, str], bool] | None

    def __repr__(self) -> str:
        return self.name


def outermost(folders: list[str]) -> list[str]:
    """Those that lie inside no other."""
    return [folder for folder in folders if not any(other != folder and is_within(folder, other) for other in folders)]
