"""The interface of a sandbox, and the paths that a command in it may use."""

import sys
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from stages.toolkit.sandbox.outside_server import OutsideServer

INSIDE = Path(__file__).resolve().parent / "inside"
# The interpreter under Arcus's virtual environment, which no sandbox is given.
PYTHON = Path(sys.executable).resolve()


def inside(program: str, *arguments: str) -> list[str]:
    """Return the command line of one of the scripts in `inside/`."""
    return [str(PYTHON), "-IS", str(INSIDE / program), *arguments]


@dataclass(frozen=True)
class SandboxAccess:
    cwd: Path
    read: tuple[Path, ...]
    write: tuple[Path, ...] = ()
    # These apply only where `Sandbox.isolates` is true.
    tmp: Path | None = None  # Seen as /tmp. Without one, /tmp starts empty.
    protect: tuple[Path, ...] = ()  # Read-only, though under a writable folder.
    blank: tuple[Path, ...] = ()  # Empty and writable, though under a protected folder.

    @property
    def in_memory(self) -> tuple[Path, ...]:
        """The writable folders that an isolating sandbox keeps in memory."""
        folders = (Path("/dev"), *self.blank)
        return folders if self.tmp else (*folders, Path("/tmp"))


@dataclass(frozen=True)
class Launch:
    """A sandboxed command line, with the file descriptors and variables that it must be started with."""

    argv: list[str]
    descriptors: tuple[int, ...] = ()
    env: dict[str, str] = field(default_factory=dict)


class Sandbox(Protocol):
    name: str
    isolates: bool  # It has its own mounts, processes and loopback.

    def confine(self, argv: list[str], access: SandboxAccess) -> list[str]:
        """Return the command line that runs `argv` with no network. SIGTERM ends it and all that it started."""

    def connect(
        self, argv: list[str], access: SandboxAccess, server: OutsideServer
    ) -> AbstractAsyncContextManager[Launch]:
        """Like `confine`, but the command can reach `server` for as long as the context lasts."""
