"""Arcus's own bare repository. A `rev` is any commit or tree id."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from cachetools import LRUCache

from stages.toolkit.base.locks import locked
from stages.toolkit.git.lfs.pointer import Pointer
from stages.toolkit.git.lfs.store import LfsStore
from stages.toolkit.git.objects import FILE, PROGRAM, SUBMODULE, Entry, Objects, Wanted, is_attributes_file
from stages.toolkit.git.process import GitError, GitOutput, git, in_thread, one_per_line
from stages.toolkit.git.remote import PushRefused, Remote
from stages.toolkit.git.tags import Tags, parse_refs

__all__ = ["ARCUS", "Commit", "Entry", "FileChange", "GitError", "Identity", "PushRefused", "Remote", "Repository"]

T = TypeVar("T")
Status = Literal["added", "modified", "deleted", "renamed"]
STATUSES: dict[str, Status] = {"A": "added", "M": "modified", "T": "modified", "D": "deleted", "R": "renamed"}
# Files go in and out byte for byte, and no .gitattributes can hide one from a diff or choose how it is merged.
ATTRIBUTES = "* -text -ident -filter -working-tree-encoding !eol !diff !merge\n"
REMEMBERED_BYTES = 16 << 20
_CARRIED = re.compile(rb"lfs ([0-9a-f]{64}-\d+) ([0-9a-f]{40})\n")
_OBJECT_ID = re.compile(r"([0-9a-f]{40}|[0-9a-f]{64})(\^\{\w*\})?")


@dataclass(frozen=True)
class Identity:
    name: str
    email: str


ARCUS = Identity("Arcus", "arcus@localhost")


@dataclass(frozen=True)
class FileChange:
    path: str
    status: Status
    old_path: str | None = None


@dataclass(frozen=True)
class Commit:
    sha: str
    subject: str
    body: str
    author_name: str


class Repository:
    """Safe for concurrent tasks and processes: objects are only ever added, and fetches take turns."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._answers: LRUCache[object, GitOutput] = LRUCache(REMEMBERED_BYTES, lambda output: len(output.stdout) + 500)
        self._trees: LRUCache[str, str] = LRUCache(1024)
        self._links: LRUCache[str, dict[str, str]] = LRUCache(256)
        self._pointers: LRUCache[str, dict[str, tuple[Entry, Pointer]]] = LRUCache(8)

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
    def _objects(self) -> Objects:
        return Objects(self.path)

    @cached_property
    def lfs(self) -> LfsStore:
        return LfsStore(self.path, self._objects)

    @cached_property
    def tags(self) -> Tags:
        return Tags(self.path, self._objects)

    async def _with_objects(self, work: Callable[[Objects], T]) -> T:
        return await in_thread(lambda: work(self._objects))

    async def _about(self, revs: Sequence[str], *arguments: str, **options: Any) -> GitOutput:
        """An object never changes and is never removed, so git is asked about given ids only once."""
        output = self._answers.get(arguments) or await self.git(*arguments, **options)
        if output.status == 0 and all(map(_OBJECT_ID.fullmatch, revs)) and len(output.stdout) < REMEMBERED_BYTES // 2:
            self._answers[arguments] = output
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
        if output.status == 0:
            return
        refusals = [line.split("\t")[-1] for line in output.text.splitlines() if line.startswith("!")]
        if not refusals:
            raise GitError(f"git push failed: {output.stderr}")
        said = [line.removeprefix("remote:").strip() for line in output.stderr.splitlines() if line[:7] == "remote:"]
        signs = ("fetch first", "non-fast-forward", "cannot lock ref", "failed to update ref")
        behind = any(sign in refusal for sign in signs for refusal in refusals)
        raise PushRefused("\n".join(filter(None, [*refusals, *said])), behind)

    async def send_lfs_files(self, remote: Remote, *commits: str) -> None:
        """Those that were made here for these commits. They must arrive before their pointers do."""
        if unsent := await in_thread(lambda: self.lfs.unsent(*commits, "--not", "--all")):
            from stages.toolkit.git.lfs.transfer import upload  # Few repositories need its HTTP client.

            await upload(self.lfs, remote, unsent)

    async def remote_refs(self, remote: Remote, *patterns: str) -> dict[str, str]:
        output = await self.git("ls-remote", "--", remote.url, *patterns, settings=remote.settings())
        return parse_refs(output.text)

    async def resolve(self, rev: str) -> str | None:
        """The id that `rev` names, with tags peeled, or None if the repository lacks it."""
        return await self._with_objects(lambda objects: objects.resolve(f"{rev}^{{}}"))

    async def has(self, oid: str) -> bool:
        return await self.resolve(oid) is not None

    async def lacking(self, oids: Iterable[str]) -> list[str]:
        """Those of these object ids that are not here."""
        return await self._with_objects(lambda objects: [oid for oid in oids if not objects.has(oid)])

    async def tree(self, rev: str) -> str:
        tree = self._trees.get(rev) or await self._with_objects(lambda objects: objects.tree(rev))
        if _OBJECT_ID.fullmatch(rev):
            self._trees[rev] = tree
        return tree

    async def entries(self, rev: str, wanted: Wanted | None = None) -> Mapping[str, Entry]:
        """Every file in the tree or each that is `wanted`, and the submodules."""
        return await self._with_objects(lambda objects: objects.entries(objects.tree(rev), wanted))

    async def find(self, rev: str, paths: Iterable[str]) -> dict[str, Entry]:
        """As `entries`, for these paths alone."""
        wanted = list(paths)
        return await self._with_objects(lambda objects: objects.find(objects.tree(rev), wanted))

    async def submodules(self, rev: str) -> Mapping[str, str]:
        """The commit that each one's path links to."""
        tree = await self.tree(rev)
        if (links := self._links.get(tree)) is None:
            entries = await self.entries(tree, is_attributes_file)  # The short listing that `pointers` needs too.
            links = self._links[tree] = {path: entry.oid for path, entry in entries.items() if entry.mode == SUBMODULE}
        return links

    async def pointers(self, rev: str) -> Mapping[str, tuple[Entry, Pointer]]:
        """The files that Git LFS stores."""
        tree = await self.tree(rev)
        if (found := self._pointers.get(tree)) is None:
            found = self._pointers[tree] = await in_thread(lambda: self.lfs.pointers(tree))
        return found

    async def files(self, rev: str, wanted: Wanted | None = None) -> list[str]:
        entries, links = await self.entries(rev, wanted), await self.submodules(rev)
        return [path for path in entries if path not in links] if links else list(entries)

    async def files_under(self, rev: str, folder: str) -> list[str]:
        prefix = folder.strip("/") + "/"

        def listed(objects: Objects) -> list[str]:
            tree = objects.resolve(f"{objects.tree(rev)}:{prefix}")
            return (
                list(objects.entries(tree, None, prefix))
                if tree and objects.resolve(f"{tree}^{{tree}}") == tree
                else []
            )

        return await self._with_objects(listed)

    async def read(self, rev: str, path: str) -> bytes | None:
        return (await self.read_many(rev, [path])).get(path) if await self.has(rev) else None

    async def read_text(self, rev: str, path: str) -> str | None:
        content = await self.read(rev, path)
        return None if content is None else content.decode("utf-8-sig", errors="replace")

    async def read_many(self, rev: str, paths: Iterable[str], largest: int | None = None) -> dict[str, bytes]:
        """The contents of those of `paths` that are files at `rev`, and no more bytes long than `largest`."""
        wanted = list(paths)

        def read(objects: Objects) -> dict[str, bytes]:
            oids = {
                path: entry.oid
                for path, entry in objects.find(objects.tree(rev), wanted).items()
                if entry.mode != SUBMODULE and (largest is None or objects.size(entry.oid) <= largest)
            }
            return objects.contents(oids)

        return await self._with_objects(read)

    async def content_behind(self, pointer: Pointer) -> bytes | None:
        """None unless it has been fetched, or was made here."""
        blob = self.lfs.blob_of(pointer)
        return (await self.git("cat-file", "blob", blob)).stdout if blob else None

    async def grep(self, rev: str, words: Iterable[str], limit: int = 50) -> dict[str, int]:
        """The text files with most lines that hold any of `words`, in any letter case."""
        patterns = "".join(f"{line}\n" for word in words for line in word.splitlines() if line.strip())
        if not patterns:
            return {}
        tree = await self.tree(rev)
        output = await self.git("grep", "-cFiIz", "-f", "-", tree, stdin=patterns.encode(), accept=(0, 1))
        rows = (line.rpartition(b"\0") for line in output.stdout.split(b"\n"))
        hits = {os.fsdecode(name).removeprefix(f"{tree}:"): int(count) for name, found, count in rows if found}
        return dict(sorted(hits.items(), key=lambda hit: -hit[1])[:limit])

    async def changes(self, old: str, new: str) -> list[FileChange]:
        output = await self._about(
            [old, new], "diff-tree", "-r", "-z", "-M", "--name-status", "--end-of-options", old, new
        )
        fields = iter(output.fields)
        changes = []
        for letter in fields:
            old_path = next(fields) if letter[0] == "R" else None
            changes.append(FileChange(next(fields), STATUSES[letter[0]], old_path))
        return changes

    async def changed_paths(self, old: str, new: str) -> list[str]:
        """Both names of a renamed file."""
        changes = await self.changes(old, new)
        return sorted({path for change in changes for path in (change.path, change.old_path) if path})

    async def diff(self, old: str, new: str, paths: Sequence[str] = (), context: int = 3) -> str:
        output = await self._about(
            [old, new], "diff-tree", "-r", "-M", f"-U{context}", "--end-of-options", old, new, "--", *paths
        )
        return output.stdout.decode(errors="replace")

    async def with_files(self, rev: str, files: Mapping[str, bytes | None]) -> str:
        """The tree of `rev` with these files written, or removed where the content is None."""
        programs = {path for path, entry in (await self.find(rev, files)).items() if entry.mode == PROGRAM}

        def write(objects: Objects) -> dict[str, Entry | None]:
            return {
                path: None if content is None else Entry(PROGRAM if path in programs else FILE, objects.write(content))
                for path, content in files.items()
            }

        return await self.with_pointers(rev, await self.with_entries(rev, await self._with_objects(write)), files)

    async def with_pointers(self, before: str, after: str, paths: Collection[str]) -> str:
        """The tree `after`, with each of `paths` that its attributes give to Git LFS stored there."""
        return await self._with_objects(lambda objects: self.lfs.stored(objects.tree(before), after, paths))

    async def with_paths_from(self, rev: str, source_rev: str, paths: Iterable[str]) -> str:
        wanted = dict.fromkeys(paths)
        return await self.with_entries(rev, wanted | await self.find(source_rev, wanted))

    async def without(self, rev: str, folder: str) -> str:
        return await self.with_entries(rev, dict.fromkeys(await self.files_under(rev, folder)))

    async def with_entries(self, rev: str, edits: Mapping[str, Entry | None]) -> str:
        return await self._with_objects(lambda objects: objects.edited(objects.tree(rev), edits))

    async def commit(self, tree: str, parents: Sequence[str], message: str, author: Identity) -> str:
        text = message.replace("\0", "").rstrip() + "\n"
        return await self._with_objects(lambda objects: objects.commit(tree, parents, text, author.name, author.email))

    async def apply(self, old: str, new: str, onto: str) -> str | None:
        """The tree with the change from `old` to `new` made on top of `onto`, or None if they conflict."""
        # Before 2.40, merge-tree cannot be told the merge base, so it is given a history that has that one.
        base = await self.commit(old, [], "base", ARCUS)
        sides = [await self.commit(side, [base], "side", ARCUS) for side in (onto, new)]
        output = await self.git("merge-tree", "--write-tree", "--no-messages", *sides, accept=(0, 1))
        return None if output.status else output.text

    async def merge_base(self, a: str, b: str) -> str | None:
        return (await self._about([a, b], "merge-base", "--end-of-options", a, b, accept=(0, 1))).text or None

    async def is_ancestor(self, a: str, b: str) -> bool:
        output = await self._about([a, b], "merge-base", "--is-ancestor", "--end-of-options", a, b, accept=(0, 1))
        return output.status == 0

    async def log(self, rev_or_range: str, paths: Sequence[str] = (), limit: int = 1000) -> list[Commit]:
        """Newest first."""
        options = ("-z", f"--max-count={limit}", "--format=%H%n%an%n%s%n%b")
        output = await self._about(
            rev_or_range.split(".."), "log", *options, "--end-of-options", rev_or_range, "--", *paths
        )
        rows = (record.decode(errors="replace").split("\n", 3) for record in output.stdout.split(b"\0")[:-1])
        return [Commit(sha, subject, body.strip(), author) for sha, author, subject, body in rows]

    async def bundle(self, commit: str, known: Sequence[str]) -> bytes:
        """What `commit` needs beyond the commits in `known`, for `unbundle` in a clone that has those.

        It is a line for each LFS file that no server has yet, and then a pack.
        """
        revisions = [commit, *[f"^{sha}" for sha in known if await self.has(sha)]]
        unsent = await in_thread(lambda: self.lfs.unsent(*revisions))
        wanted = "".join(f"{line}\n" for line in (*revisions, *unsent.values())).encode()
        pack = (await self.git("pack-objects", "--revs", "--stdout", "--quiet", stdin=wanted)).stdout
        return "".join(f"lfs {pointer.name} {blob}\n" for pointer, blob in unsent.items()).encode() + pack

    async def unbundle(self, data: bytes) -> None:
        start = data.index(b"PACK")
        await self.git("unpack-objects", "-q", stdin=data[start:])
        for name, blob in _CARRIED.findall(data, 0, start):
            self.lfs.record(Pointer.named(name.decode()), blob.decode(), unsent=True)
