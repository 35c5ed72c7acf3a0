"""Arcus's own bare repository. A `rev` is the name or id of any commit or tree."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from cachetools import LRUCache

from stages.toolkit.base.locks import locked
from stages.toolkit.git.history import LOG_FORMAT, FileChange, LoggedCommit, parse_changes, parse_log
from stages.toolkit.git.lfs.pointer import Pointer
from stages.toolkit.git.lfs.transfer import upload
from stages.toolkit.git.merge import MergeResult, merge_trees
from stages.toolkit.git.process import GitError, GitOutput, git, in_thread, one_per_line
from stages.toolkit.git.remote import PushRefused, Remote, push_failure
from stages.toolkit.git.tags import Tags, parse_refs
from stages.toolkit.git.trees import OBJECT_ID, Trees

__all__ = ["ARCUS", "FileChange", "GitError", "Identity", "PushRefused", "Remote", "Repository"]

# Git moves files byte for byte, and no .gitattributes can hide one from a diff or choose how it is merged.
# Line endings and encodings are converted by `text_conversion`.
ATTRIBUTES = "* -text -ident -filter -working-tree-encoding !eol !diff !merge\n"
CACHED_OUTPUT_BYTES = 16 << 20
_BUNDLED_LFS_FILE = re.compile(rb"lfs ([0-9a-f]{64}-\d+) ([0-9a-f]{40})\n")


@dataclass(frozen=True)
class Identity:
    name: str
    email: str


ARCUS = Identity("Arcus", "arcus@localhost")


class Repository(Trees):
    """Adds history, merges and remotes to `Trees`.

    It is safe for concurrent tasks and processes: objects are only ever added, and fetches take turns.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._outputs: LRUCache[object, GitOutput] = LRUCache(CACHED_OUTPUT_BYTES, lambda out: len(out.stdout) + 500)

    @classmethod
    async def open(cls, path: Path) -> Self:
        repository = cls(Path(path).resolve())
        attributes = repository.path / "info" / "attributes"
        async with locked(repository.path / "arcus.lock"):
            if not attributes.exists():
                await repository.git("init", "--bare", "--quiet", "--template=")
                attributes.parent.mkdir(exist_ok=True)
                attributes.write_text(ATTRIBUTES)
        return repository

    async def git(self, *arguments: str, **options: Any) -> GitOutput:
        return await in_thread(lambda: git(self.path, *arguments, **options))

    @cached_property
    def tags(self) -> Tags:
        return Tags(self.path, self._objects)

    async def _cached_git(self, revs: Sequence[str], *arguments: str, **options: Any) -> GitOutput:
        """Run a command about `revs`. If they are all object ids, the output cannot change, and is cached."""
        output = self._outputs.get(arguments) or await self.git(*arguments, **options)
        is_fixed = output.status == 0 and all(map(OBJECT_ID.fullmatch, revs))
        if is_fixed and len(output.stdout) < CACHED_OUTPUT_BYTES // 2:
            self._outputs[arguments] = output
        return output

    async def fetch(self, remote: Remote, *refspecs: str) -> None:
        options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--update-shallow", "--stdin")
        async with locked(self.path / "arcus.lock"):
            await self.git(
                "fetch", *options, "--", remote.url, stdin=one_per_line(refspecs), settings=remote.settings()
            )

    async def fetch_tags(self, remote: Remote, listing: Mapping[str, str]) -> None:
        """Keep those tags in `listing`, a result of `remote_refs`, whose commits are here. Others are forgotten."""
        if absent := await in_thread(lambda: self.tags.objects_to_fetch(listing)):
            await self.fetch(remote, *absent)
        await in_thread(lambda: self.tags.save(listing))

    async def push(self, remote: Remote, *refspecs: str) -> None:
        if any(refspec.startswith("+") for refspec in refspecs):
            raise GitError("Arcus never forces a push.")
        await self.send_lfs_files(remote, *filter(None, (refspec.partition(":")[0] for refspec in refspecs)))
        output = await self.git(
            "push", "--porcelain", "--", remote.url, *refspecs, settings=remote.settings(), accept=(0, 1)
        )
        if output.status:
            raise push_failure(output)

    async def send_lfs_files(self, remote: Remote, *commits: str) -> None:
        """Upload the LFS files that were made here for these commits. They must arrive before their pointers do."""
        if unsent := await in_thread(lambda: self.lfs.unsent(*commits, "--not", "--all")):
            await upload(self.lfs, remote, unsent)

    async def remote_refs(self, remote: Remote, *patterns: str) -> dict[str, str]:
        output = await self.git("ls-remote", "--", remote.url, *patterns, settings=remote.settings())
        return parse_refs(output.text)

    async def content_behind(self, pointer: Pointer) -> bytes | None:
        """Return an LFS file's content, or None unless it has been fetched or was made here."""
        blob = self.lfs.blob_of(pointer)
        return (await self.git("cat-file", "blob", blob)).stdout if blob else None

    async def grep(self, rev: str, words: Iterable[str], limit: int = 50) -> dict[str, int]:
        """Count the lines that hold any of `words`, in any letter case, in the text files that have most."""
        patterns = "".join(f"{line}\n" for word in words for line in word.splitlines() if line.strip())
        if not patterns:
            return {}
        tree = await self.tree(rev)
        output = await self.git("grep", "-cFiIz", "-f", "-", tree, stdin=patterns.encode(), accept=(0, 1))
        rows = (line.rpartition(b"\0") for line in output.stdout.split(b"\n"))
        hits = {os.fsdecode(name).removeprefix(f"{tree}:"): int(count) for name, found, count in rows if found}
        return dict(sorted(hits.items(), key=lambda hit: -hit[1])[:limit])

    async def changes(self, old: str, new: str) -> list[FileChange]:
        output = await self._cached_git(
            [old, new], "diff-tree", "-r", "-z", "-M", "--name-status", "--end-of-options", old, new
        )
        return parse_changes(output)

    async def changed_paths(self, old: str, new: str) -> list[str]:
        """List the paths that differ, with both names of a renamed file."""
        changes = await self.changes(old, new)
        return sorted({path for change in changes for path in (change.path, change.old_path) if path})

    async def diff(self, old: str, new: str, paths: Sequence[str] = (), context: int = 3) -> str:
        output = await self._cached_git(
            [old, new], "diff-tree", "-r", "-M", f"-U{context}", "--end-of-options", old, new, "--", *paths
        )
        return output.stdout.decode(errors="replace")

    async def commit(self, tree: str, parents: Sequence[str], message: str, author: Identity) -> str:
        text = message.replace("\0", "").rstrip() + "\n"
        return await self._with_objects(lambda objects: objects.commit(tree, parents, text, author.name, author.email))

    async def merge(self, base: str, ours: str, theirs: str) -> MergeResult:
        """Merge two trees, taking `base` as their merge base whatever their history is."""
        return await self._with_objects(lambda objects: merge_trees(self.path, objects, base, ours, theirs))

    async def apply(self, old: str, new: str, onto: str) -> str | None:
        """Make the change from `old` to `new` on top of `onto`. Returns the tree, or None if they conflict."""
        merged = await self.merge(old, onto, new)
        return merged.tree if merged.is_clean else None

    async def merge_base(self, a: str, b: str) -> str | None:
        return (await self._cached_git([a, b], "merge-base", "--end-of-options", a, b, accept=(0, 1))).text or None

    async def is_ancestor(self, a: str, b: str) -> bool:
        output = await self._cached_git([a, b], "merge-base", "--is-ancestor", "--end-of-options", a, b, accept=(0, 1))
        return output.status == 0

    async def log(self, rev_or_range: str, paths: Sequence[str] = (), limit: int = 1000) -> list[LoggedCommit]:
        """List commits, newest first."""
        options = ("-z", f"--max-count={limit}", f"--format={LOG_FORMAT}")
        output = await self._cached_git(
            rev_or_range.split(".."), "log", *options, "--end-of-options", rev_or_range, "--", *paths
        )
        return parse_log(output)

    async def bundle(self, commit: str, known: Sequence[str]) -> bytes:
        """Pack what `commit` needs beyond the commits in `known`, for `unbundle` in a clone that has those.

        The result is a line for each LFS file that no server has yet, and then a pack.
        """
        revisions = [commit, *[f"^{sha}" for sha in known if await self.has(sha)]]
        unsent = await in_thread(lambda: self.lfs.unsent(*revisions))
        wanted = "".join(f"{line}\n" for line in (*revisions, *unsent.values())).encode()
        pack = (await self.git("pack-objects", "--revs", "--stdout", "--quiet", stdin=wanted)).stdout
        return "".join(f"lfs {pointer.name} {blob}\n" for pointer, blob in unsent.items()).encode() + pack

    async def unbundle(self, data: bytes) -> None:
        start = data.index(b"PACK")
        await self.git("unpack-objects", "-q", stdin=data[start:])
        for name, blob in _BUNDLED_LFS_FILE.findall(data, 0, start):
            self.lfs.record(Pointer.named(name.decode()), blob.decode(), unsent=True)
