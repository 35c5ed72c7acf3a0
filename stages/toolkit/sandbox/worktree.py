"""A tree checked out on disk. It is the only place where a repository's or an agent's commands run."""

import json
import os
import shutil
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stages.toolkit.base import files
from stages.toolkit.git.process import in_thread
from stages.toolkit.git.repository import ARCUS, Repository
from stages.toolkit.sandbox.access import Sandbox, SandboxAccess, inside
from stages.toolkit.sandbox.checkout import Checkout
from stages.toolkit.sandbox.installation import DEPENDENCY_CACHES, Slot
from stages.toolkit.sandbox.outside_server import OutsideServer
from stages.toolkit.sandbox.process import CommandLimits, Finished, Seconds, run_confined
from stages.toolkit.sandbox.proxy import Proxy
from stages.toolkit.sandbox.toolchains import SYSTEM_PATH, Toolchains
from stages.toolkit.sandbox.tree_filler import TreeFiller

SHELL = shutil.which("bash", path=os.pathsep.join(SYSTEM_PATH)) or "/bin/sh"
MAX_SCRIPT_BYTES = 120_000  # Linux takes no argument over 128 KiB.
ENVIRONMENT = {
    "CI": "true",
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_CONFIG_NOSYSTEM": "1",
}


@dataclass(frozen=True)
class Host:
    """What all the worktrees of one repository share."""

    repository: Repository
    sandbox: Sandbox
    toolchains: Toolchains
    limits: CommandLimits
    filler: TreeFiller


class Worktree:
    def __init__(self, host: Host, slot: Slot, shared_build: Path, downloads: Path) -> None:
        self.host = host
        self.slot = slot
        self.checkout = Checkout(host.repository, slot)
        self.path = slot.work
        self.downloads = downloads
        # Build caches: one that the repository's worktrees share, and one of its own.
        self.shared_build = shared_build
        self.build = slot.build / shared_build.name
        # The caller sets these, from what it knows of the project.
        self.env: dict[str, str] = {}
        self.programs: list[Path] = []  # Folders that go first on the PATH.
        self.readable: list[Path] = []
        self.services: Sequence[str] = ()
        self.parent: str | None = None  # The base commit, whose .gitattributes and .gitmodules are trusted.
        self.planned: Collection[str] = ()  # Files that a snapshot keeps even if .gitignore names them.

    async def reset(self, rev: str) -> None:
        """Check out `rev`. If it is a tree, git inside the sandbox shows it as a commit on top of `parent`."""
        repository = self.host.repository
        commit = await repository.resolve(f"{rev}^{{commit}}")
        if commit is None:
            commit = await repository.commit(rev, [self.parent] if self.parent else [], "Work so far", ARCUS)
        self._commit, self._base = commit, self.parent or commit
        self._filled = await self.host.filler.fill(commit, self._base)
        if self._filled.tree != await repository.tree(commit):
            commit = await repository.commit(self._filled.tree, [commit], "Files as checked out", ARCUS)
        await in_thread(lambda: self._reset(commit))

    def _reset(self, commit: str) -> None:
        self.checkout.reset(commit)
        files.empty(self.slot.scratch)
        files.empty(self.slot.tmp)
        for folder in (self.slot.scratch / "home", self.slot.tools, self.build, self.shared_build):
            folder.mkdir(parents=True, exist_ok=True)
        if not self.host.sandbox.isolates:  # One that isolates mounts them empty for each command.
            for cache in self._dependency_caches():
                files.empty(cache)

    async def snapshot(self) -> str:
        """Return the tree of the files here, without ignored files, caches, what set-up made or edits to submodules."""
        repository = self.host.repository
        tree, touched = await in_thread(lambda: self.checkout.snapshot(self.planned))
        own = dict.fromkeys(path for path in touched if not self._filled.is_in_submodule(path))
        edited = await repository.with_entries(self._commit, own | await repository.find(tree, own))
        edited = await repository.as_committed(self._commit, edited, own, self._base)
        return await repository.with_pointers(self._commit, edited, own)

    async def why_not_kept(self, path: str) -> str | None:
        """Say why a snapshot would leave out the file at this path, or return None if it would keep it."""
        name = self._in_repository(path)
        if name is None:
            return None
        if self._filled.is_in_submodule(name):
            return "it is inside a submodule"
        is_tracked = bool(await self.host.repository.find(self._commit, [name]))
        if not is_tracked and await in_thread(lambda: self.checkout.is_ignored(name, self.planned)):
            return "git ignores it (see `git check-ignore -v`; .gitignore can make an exception)"
        return None

    async def declared_encoding(self, path: str) -> str | None:
        """Return the encoding that the base's .gitattributes gives to the file at this path."""
        name = self._in_repository(path)
        return await self.host.repository.declared_encoding(self._base, name) if name else None

    def _in_repository(self, path: str) -> str | None:
        """Return the repository's name for the file that a path leads to, or None if it leads elsewhere."""
        if "\0" in path:
            return None
        real = Path(os.path.realpath(self.path / path))
        return str(real.relative_to(self.path)) if self.path in real.parents else None

    async def run(
        self,
        script: str,
        *,
        stdin: bytes = b"",
        writable: bool = True,
        timeout: Seconds | None = None,
        services: bool = True,
        env: Mapping[str, str] | None = None,
        readable: Sequence[Path] = (),
        server: OutsideServer | None = None,
    ) -> Finished:
        """Run a shell command, which can reach no network but `server`.

        With `services=False`, the project's services are not started, which a quick command has no use for.
        """
        if "\0" in script or len(os.fsencode(script)) > MAX_SCRIPT_BYTES:
            return Finished(126, f"A command may have no NUL and at most {MAX_SCRIPT_BYTES} bytes. Put it in a file.")
        slot = self.slot
        argv = [SHELL, "-c", script]
        read = (*readable, slot.tools, self.downloads)
        access = self._access(read, write=(slot.work,)) if writable else self._access((*read, slot.work))
        dependencies = self._dependencies()
        access = replace(access, protect=(*access.protect, *dependencies), blank=self._dependency_caches())
        if services and self.services and self.host.sandbox.isolates:
            argv = inside("services.py", json.dumps(list(self.services)), *argv)
            access = replace(access, tmp=None)  # A service starts afresh each time, and so must its data.
        return await self._run(argv, access, env or {}, timeout, stdin, server)

    async def install(self, script: str, proxy: Proxy | None, env: Mapping[str, str], timeout: float) -> Finished:
        """Run a step of set-up, which alone may write the tools and the download cache, and reach `proxy`."""
        self.downloads.mkdir(parents=True, exist_ok=True)
        certificates = tuple(proxy.registries.certificates) if proxy else ()
        access = self._access(read=certificates, write=(self.slot.tools, self.downloads, self.slot.work))
        env = {**(proxy.registries.environment if proxy else {}), **env}
        return await self._run([SHELL, "-ec", script], access, env, timeout, server=proxy)

    async def _run(
        self,
        argv: list[str],
        access: SandboxAccess,
        env: Mapping[str, str],
        timeout: Seconds | None,
        stdin: bytes = b"",
        server: OutsideServer | None = None,
    ) -> Finished:
        host = self.host
        variables = {
            **ENVIRONMENT,
            "PATH": os.pathsep.join(map(str, [*self.programs, *host.toolchains.path])),
            "HOME": str(self.slot.scratch / "home"),
            "TMPDIR": "/tmp" if host.sandbox.isolates else str(self.slot.tmp),
            **self.env,
            **env,
        }
        limits = host.limits if timeout is None else replace(host.limits, seconds=timeout)
        return await run_confined(host.sandbox, argv, access, variables, limits, stdin, server)

    def _access(self, read: tuple[Path, ...], write: tuple[Path, ...] = ()) -> SandboxAccess:
        slot, host = self.slot, self.host
        return SandboxAccess(
            cwd=slot.work,
            read=(*host.toolchains.readable, *self.readable, host.repository.path / "objects", slot.git, *read),
            write=(slot.scratch, slot.tmp, self.build, self.shared_build, *write),
            tmp=slot.tmp,
            protect=tuple(filter(files.is_file, [slot.work / ".git"])),
        )

    def _dependencies(self) -> list[Path]:
        installation = self.slot.installation()
        folders = [self.path / path for path in installation.dependencies] if installation else []
        if not all(map(files.is_folder, folders)):  # One was moved, perhaps to edit it, so install again.
            self.slot.invalidate()
        return list(filter(files.is_folder, folders))

    def _dependency_caches(self) -> tuple[Path, ...]:
        caches = (folder / name for folder in self._dependencies() for name in DEPENDENCY_CACHES)
        return tuple(filter(files.is_folder, caches))
