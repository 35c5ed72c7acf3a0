"""Turns a committed tree into the tree that a worktree holds.

That has each submodule's files in place of its commit, each LFS file's content in place of its pointer, and the line
endings and encodings of a checkout. Arcus compares and commits only the first kind.
"""

import re
import tempfile
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import accumulate
from math import inf
from pathlib import Path

from cachetools import TLRUCache, TTLCache

from stages.toolkit.base.locks import locked
from stages.toolkit.git.lfs.pointer import Pointer
from stages.toolkit.git.lfs.transfer import download
from stages.toolkit.git.objects import EMPTY_TREE, FOLDER, TreeEntry
from stages.toolkit.git.process import GitError, git, in_thread
from stages.toolkit.git.repository import Repository
from stages.toolkit.sandbox.content_source import ContentSource, Unavailable, address
from stages.toolkit.sandbox.registries import Registries

MAX_SUBMODULES = 200
MAX_SUBMODULE_DEPTH = 5
MAX_LFS_BYTES = 2 << 30
RETRY_SECONDS = 15
OTHER_HOST_RETRY_SECONDS = 300  # Each try may end in a timeout.
_DENIED = re.compile(r"not found|could not read Username|Authentication failed|error: 40[134]", re.IGNORECASE)
_NO_COMMIT = re.compile(r"not our ref|unadvertised object|couldn't find remote ref|not appear to be a git repo")


@dataclass
class FilledTree:
    tree: str
    submodules: dict[str, str] = field(default_factory=dict)  # Their commits, nested ones included.
    missing: dict[str, str] = field(default_factory=dict)  # Why a submodule is left empty, or a file a pointer.

    def is_in_submodule(self, path: str) -> bool:
        return any(f"{path}/".startswith(f"{folder}/") for folder in self.submodules)

    def notes(self, most: int = 10) -> list[str]:
        """Say what is missing, and why, in a sentence each."""
        return [f"{path} was not fetched. {reason}".strip() for path, reason in list(self.missing.items())[:most]]


@dataclass(frozen=True)
class _Part:
    """The repository, or one of its submodules."""

    tree: str
    base: str  # The same part of the base, which says what addresses to trust.
    url: str
    trusted: bool = True
    prefix: str = ""
    depth: int = 0


class TreeFiller:
    def __init__(self, repository: Repository, origin: ContentSource | None, registries: Registries) -> None:
        self.repository, self.registries = repository, registries
        self.origin = origin or ContentSource.at(repository.path)
        self._filled: TLRUCache[tuple[str, str], FilledTree] = TLRUCache(
            256, lambda _, filled, now: now + RETRY_SECONDS if filled.missing else inf
        )
        self._unreachable: TTLCache[tuple[str, str], str] = TTLCache(256, OTHER_HOST_RETRY_SECONDS)

    async def fill(self, rev: str, base: str) -> FilledTree:
        """Fill in `rev`, trusting the addresses and attributes of `base`.

        A failure that may be temporary raises GitError. Otherwise it could look like a difference between two trees.
        """
        repository = self.repository
        key = tree, base_tree = await repository.tree(rev), await repository.tree(base)
        if known := self._filled.get(key):
            return known
        filled = FilledTree(await repository.as_checked_out(tree, base_tree))
        if await repository.submodules(tree) or await repository.pointers(tree):
            if tree != base_tree:
                await self.fill(base_tree, base_tree)
            async with locked(repository.path / "contents.lock"):
                filled.tree = await self._fill(_Part(filled.tree, base_tree, (await self.origin.remote()).url), filled)
        self._filled[key] = filled
        return filled

    async def _fill(self, part: _Part, filled: FilledTree) -> str:
        edits = await self._lfs_files(part, filled)
        if links := await self.repository.submodules(part.tree):
            urls, base_urls = await self._declared_urls(part.tree), await self._declared_urls(part.base)
            base_links = await self.repository.submodules(part.base)
        for path, commit in links.items():
            filled.submodules[part.prefix + path] = commit
            try:
                if len(filled.submodules) > MAX_SUBMODULES or part.depth >= MAX_SUBMODULE_DEPTH:
                    raise Unavailable(f"Arcus fetches {MAX_SUBMODULES} submodules, {MAX_SUBMODULE_DEPTH} deep.")
                url = address(part.url, path, urls.get(path))
                trusted = part.trusted and urls.get(path) in base_urls.values()
                tree = await self._tree_of(commit, url, trusted)
                base = await self.repository.resolve(f"{base_links.get(path, EMPTY_TREE)}^{{tree}}") or EMPTY_TREE
                tree = await self.repository.as_checked_out(tree, tree)
                inner = _Part(tree, base, url, trusted, f"{part.prefix}{path}/", part.depth + 1)
                edits[path] = TreeEntry(FOLDER, await self._fill(inner, filled))
            except Unavailable as error:
                edits[path] = None
                filled.missing[part.prefix + path] = str(error)
        return await self.repository.with_entries(part.tree, edits)

    async def _declared_urls(self, tree: str) -> dict[str, str]:
        """Read each submodule's address from .gitmodules, by its path."""
        text = (await self.repository.read_text(tree, ".gitmodules") or "").encode()
        listing = await self.repository.git("config", "--no-includes", "-lz", "-f-", stdin=text, accept=(0, 128))
        values = dict(row.partition("\n")[::2] for row in listing.fields)
        names = (key.removesuffix(".path") for key in values if key.startswith("submodule.") and key.endswith(".path"))
        return {values[f"{name}.path"].rstrip("/"): values.get(f"{name}.url", "") for name in names}

    async def _tree_of(self, commit: str, url: str, trusted: bool) -> str:
        if not await self.repository.has(commit):
            await self._fetch(commit, url, trusted)
        if not (tree := await self.repository.resolve(f"{commit}^{{tree}}")):
            raise Unavailable(f"{commit[:12]} is not a commit.")
        return tree

    async def _fetch(self, commit: str, url: str, trusted: bool) -> None:
        if reason := self._unreachable.get((url, commit)):
            raise Unavailable(reason)
        async with self.origin.reach(url, trusted, self.registries) as remote:
            # In a repository of its own that shares the objects, or Arcus's would count as shallow.
            env = {"GIT_OBJECT_DIRECTORY": str(self.repository.path / "objects"), **remote.environment()}
            settings = {**remote.settings(), "fetch.unpackLimit": "1"}  # A pack arrives whole or not at all.
            fetch = ("fetch", "--quiet", "--no-tags", "--depth=1", "--no-recurse-submodules", "--", remote.url, commit)
            try:
                with tempfile.TemporaryDirectory() as folder:
                    await in_thread(lambda: git(Path(folder), "init", "--bare", "--quiet", "--template="))
                    await in_thread(lambda: git(Path(folder), *fetch, env=env, settings=settings))
            except GitError as error:
                if _NO_COMMIT.search(str(error)):
                    raise Unavailable(f"{url} has no commit {commit[:12]}. Push or fetch it there.") from None
                if remote.proxy:
                    reason = self._unreachable[url, commit] = f"{url} is not public, or does not answer."
                    raise Unavailable(reason) from None
                if _DENIED.search(str(error)):
                    remedy = "For a private one, the operator must name it in ARCUS_SHARED_REPOSITORIES"
                    raise Unavailable(f"{url} cannot be read. {remedy}, and the base must use it.") from None
                raise

    async def _lfs_files(self, part: _Part, filled: FilledTree) -> dict[str, TreeEntry | None]:
        store, pointers = self.repository.lfs, await self.repository.pointers(part.tree)
        if not pointers:
            return {}
        wanted = within_limit({pointer for _, pointer in pointers.values()})
        reasons: dict[Pointer, str] = {}
        if absent := await in_thread(lambda: sorted(pointer for pointer in wanted if not store.blob_of(pointer))):
            async with self.origin.reach(part.url, part.trusted, self.registries) as remote:
                reasons = await download(store, remote, absent, self.repository.path)
        blobs = await in_thread(lambda: {pointer: store.blob_of(pointer) for pointer in wanted})
        edits: dict[str, TreeEntry | None] = {}
        for path, (entry, pointer) in pointers.items():
            if blob := blobs.get(pointer):
                edits[path] = TreeEntry(entry.mode, blob)
            else:
                over = f"Arcus fetches {MAX_LFS_BYTES >> 30} GB of LFS files, the smallest first."
                filled.missing[part.prefix + path] = reasons.get(pointer, over)
        return edits


def within_limit(pointers: Collection[Pointer]) -> set[Pointer]:
    """Return the LFS files that fit the limit together, taking the smallest first."""
    smallest_first = sorted(pointers)
    totals = accumulate(pointer.size for pointer in smallest_first)
    return {pointer for pointer, total in zip(smallest_first, totals, strict=True) if total <= MAX_LFS_BYTES}
