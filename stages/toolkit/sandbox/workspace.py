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
from stages.toolkit.sandbox.content_source import ContentSource
from stages.toolkit.sandbox.find import CommandLimits, Sandbox
from stages.toolkit.sandbox.installation import Slot
from stages.toolkit.sandbox.registries import Registries
from stages.toolkit.sandbox.toolchains import Toolchains
from stages.toolkit.sandbox.tree_filler import TreeFiller
from stages.toolkit.sandbox.worktree import Host, Worktree

# Until there are this many, a new set-up gets a new worktree and does not replace an old one.
KEPT_WORKTREES = 8
# Who uses a worktree. An agent never shares a build cache with the automatic checks (floors) of its work.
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
        origin: ContentSource | None = None,
    ) -> None:
        """`environ` is the operator's, and is read only for toolchains, certificates and package indexes."""
        self.repository = repository
        self.sandbox = sandbox
        self.folder = folder.resolve()
        self.registries = Registries.from_environment(environ)
        # Set-up runs a repository's code with its cache writable, so no two repositories share one.
        self.download_cache = download_cache.resolve() / hashlib.sha256(bytes(repository.path)).hexdigest()[:16]
        self.filler = TreeFiller(repository, origin, self.registries)
        self.host = Host(repository, sandbox, Toolchains.find(environ), limits or CommandLimits(), self.filler)

    @classmethod
    async def open(
        cls, folder: Path, sandbox: Sandbox, limits: CommandLimits | None = None, origin: ContentSource | None = None
    ) -> "Workspace":
        """Open a workspace whose repository, worktrees and downloads are all in one folder."""
        repository = await Repository.open(folder / "git")
        return cls(repository, sandbox, folder / "work", folder / "downloads", limits, origin=origin)

    def slots(self) -> list[Slot]:
        return [Slot(folder) for folder in sorted(self.folder.glob("worktrees/*"))]

    @contextmanager
    def worktree(self, setup_key: str | None = None, user: User = "agent") -> Iterator[Worktree]:
        """Lend a worktree that nobody else is using, if possible one that has this set-up. Reset it before use."""
        for slot in self._candidates(setup_key):
            if lock := try_lock(slot.folder / "lock"):
                with lock:
                    os.utime(lock.fileno())
                    yield Worktree(self.host, slot, self.folder / "build" / user, self.download_cache / "base")
                return

    def _candidates(self, setup_key: str | None) -> Iterator[Slot]:
        """Yield slots from best to worst: with this set-up, with none, least recently used, and new."""
        keys = {slot: _setup_key(slot) for slot in self.slots()}
        yield from (slot for slot, key in keys.items() if key == setup_key)
        yield from (slot for slot, key in keys.items() if key is None)
        if len(keys) >= KEPT_WORKTREES:
            yield from sorted(keys, key=_last_used)
        yield from (Slot(self.folder / "worktrees" / str(number)) for number in itertools.count(len(keys)))


def _setup_key(slot: Slot) -> str | None:
    installation = slot.installation()
    return installation.key if installation and installation.key else None


def _last_used(slot: Slot) -> float:
    return max((lock.stat().st_mtime for lock in slot.folder.glob("lock")), default=0)
