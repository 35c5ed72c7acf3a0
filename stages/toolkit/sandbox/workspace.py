"""One repository's pool of worktrees. They are caches: kept across runs and processes, and safe to delete."""

import hashlib
import itertools
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from stages.toolkit.base.locks import try_lock
from stages.toolkit.git.repository import Repository
from stages.toolkit.sandbox.contents import Contents
from stages.toolkit.sandbox.find import CommandLimits, Sandbox
from stages.toolkit.sandbox.installation import Slot
from stages.toolkit.sandbox.origin import Origin
from stages.toolkit.sandbox.registries import Registries
from stages.toolkit.sandbox.toolchains import Toolchains
from stages.toolkit.sandbox.worktree import Host, Worktree

# Up to this many, another set-up gets a new worktree instead of replacing an old one's.
KEPT_WORKTREES = 8
# An agent never shares a build cache with the runs that judge its work.
User = Literal["agent", "floor"]


class Workspace:
    def __init__(
        self,
        repository: Repository,
        sandbox: Sandbox,
        folder: Path,
        download_cache: Path,
        limits: CommandLimits | None = None,
        environ: Mapping[str, str] = os.environ,
        origin: Origin | None = None,
    ) -> None:
        """`environ` is the operator's, and is read only for toolchains, certificates and package indexes."""
        self.repository = repository
        self.sandbox = sandbox
        self.folder = folder.resolve()
        self.registries = Registries.from_environment(environ)
        # Set-up runs a repository's code with its cache writable, so no two repositories share one.
        self.download_cache = download_cache.resolve() / hashlib.sha256(bytes(repository.path)).hexdigest()[:16]
        self.contents = Contents(repository, origin, self.registries)
        self.host = Host(repository, sandbox, Toolchains.find(environ), limits or CommandLimits(), self.contents)

    @classmethod
    async def open(
        cls, folder: Path, sandbox: Sandbox, limits: CommandLimits | None = None, origin: Origin | None = None
    ) -> "Workspace":
        """With its repository, worktrees and downloads all in one folder."""
        repository = await Repository.open(folder / "git")
        return cls(repository, sandbox, folder / "work", folder / "downloads", limits, origin=origin)

    def slots(self) -> list[Slot]:
        return [Slot(folder) for folder in sorted(self.folder.glob("worktrees/*"))]

    @contextmanager
    def worktree(self, setup_key: str | None = None, user: User = "agent") -> Iterator[Worktree]:
        """A worktree that nobody else is using, if possible one that has this set-up. Reset it before use."""
        for slot in self._candidates(setup_key):
            if lock := try_lock(slot.folder / "lock"):
                with lock:
                    os.utime(lock.fileno())
                    yield Worktree(self.host, slot, self.folder / "build" / user, self.download_cache / "base")
                return

    def _candidates(self, setup_key: str | None) -> Iterator[Slot]:
        keys = {slot: found.key or None if (found := slot.installation()) else None for slot in self.slots()}
        yield from (slot for slot, key in keys.items() if key == setup_key)
        yield from (slot for slot, key in keys.items() if key is None)
        if len(keys) >= KEPT_WORKTREES:
            yield from sorted(keys, key=_last_used)
        yield from (Slot(self.folder / "worktrees" / str(number)) for number in itertools.count(len(keys)))


def _last_used(slot: Slot) -> float:
    return max((lock.stat().st_mtime for lock in slot.folder.glob("lock")), default=0)
