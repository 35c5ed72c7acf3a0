"""What a sandboxed command may touch, and what a sandbox must do to hold it to that."""

import sys
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from stages.toolkit.sandbox.outlet import Outlet

INSIDE = Path(__file__).resolve().parent / "inside"
# The interpreter under Arcus's virtual environment, which no sandbox is given.
PYTHON = Path(sys.executable).resolve()


def inside(program: str, *arguments: str) -> list[str]:
    """The command line of one of the small standard-library programs that start a sandboxed command."""
    return [str(PYTHON), "-IS", str(INSIDE / program), *arguments]


@dataclass(frozen=True)
class SandboxAccess:
    cwd: Path
    read: tuple[Path, ...]
    write: tuple[Path, ...] = ()
    # The rest need a sandbox that isolates.
    tmp: Path | None = None  # Seen as /tmp. Without one, /tmp starts empty.
    protect: tuple[Path, ...] = ()  # Read-only, though under a writable folder.
    blank: tuple[Path, ...] = ()  # Empty and writable, though under a protected folder.

    @property
    def in_memory(self) -> tuple[Path, ...]:
        """The writable folders that a sandbox which isolates makes afresh, and that have no disk behind them."""
        return (Path("/dev"), *(() if self.tmp else (Path("/tmp"),)), *self.blank)


@dataclass(frozen=True)
class Launch:
    argv: list[str]
    descriptors: tuple[int, ...] = ()
    env: dict[str, str] = field(default_factory=dict)


class Sandbox(Protocol):
    name: str
    isolates: bool  # It has its own mounts, processes and loopback.

    def confine(self, argv: list[str], access: SandboxAccess) -> list[str]:
        """The command line that runs `argv` with no network. SIGTERM to that process ends all that it started."""

    def connect(self, argv: list[str], access: SandboxAccess, proxy: Outlet) -> AbstractAsyncContextManager[Launch]:
        """The same, with a way to `proxy` for as long as the context lasts."""
