"""Reads files from trees and makes new trees. A `rev` is the name or id of any commit or tree."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from cachetools import LRUCache

from stages.toolkit.git import links
from stages.toolkit.git.attributes import Attributes, is_attributes_file
from stages.toolkit.git.lfs.pointer import Pointer
from stages.toolkit.git.lfs.store import LfsStore
from stages.toolkit.git.objects import EXECUTABLE, FILE, LINK, SUBMODULE, Objects, PathFilter, TreeEntry
from stages.toolkit.git.process import in_thread
from stages.toolkit.git.text_conversion import checked_out_tree, committed_tree, conversions

T = TypeVar("T")
OBJECT_ID = re.compile(r"([0-9a-f]{40}|[0-9a-f]{64})(\^\{\w*\})?")


class Trees:
    """The half of `Repository` that works on trees alone, and knows nothing of history or remotes.

    A tree never changes, so each `with_…` method returns the id of a new one.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._trees: LRUCache[str, str] = LRUCache(1024)
        self._submodules: LRUCache[str, dict[str, str]] = LRUCache(256)
        self._pointers: LRUCache[str, dict[str, tuple[TreeEntry, Pointer]]] = LRUCache(8)

    @cached_property
    def _objects(self) -> Objects:
        return Objects(self.path)

    @cached_property
    def lfs(self) -> LfsStore:
        return LfsStore(self.path, self._objects)

    async def _with_objects(self, work: Callable[[Objects], T]) -> T:
        return await in_thread(lambda: work(self._objects))

    async def resolve(self, rev: str) -> str | None:
        """Return the id that `rev` names, with tags peeled, or None if the repository lacks it."""
        return await self._with_objects(lambda objects: objects.resolve(f"{rev}^{{}}"))

    async def has(self, oid: str) -> bool:
        return await self.resolve(oid) is not None

    async def lacking(self, oids: Iterable[str]) -> list[str]:
        """Return those of these object ids that are not here."""
        return await self._with_objects(lambda objects: [oid for oid in oids if not objects.has(oid)])

    async def tree(self, rev: str) -> str:
        tree = self._trees.get(rev) or await self._with_objects(lambda objects: objects.tree(rev))
        if OBJECT_ID.fullmatch(rev):
            self._trees[rev] = tree
        return tree

    async def entries(self, rev: str, wanted: PathFilter | None = None) -> Mapping[str, TreeEntry]:
        """Return the submodules, and every file or each that is `wanted`."""
        return await self._with_objects(lambda objects: objects.entries(objects.tree(rev), wanted))

    async def find(self, rev: str, paths: Iterable[str]) -> dict[str, TreeEntry]:
        """Return the entries of these paths alone. Links are not followed."""
        wanted = list(paths)
        return await self._with_objects(lambda objects: objects.find(objects.tree(rev), wanted))

    async def real_path(self, rev: str, path: str) -> str | None:
        """Return `path` with its symbolic links followed, or None if they lead out of the repository."""
        return await self._with_objects(lambda objects: links.real_path(objects, objects.tree(rev), path))

    async def submodules(self, rev: str) -> Mapping[str, str]:
        """Return each submodule's commit, by its path."""
        tree = await self.tree(rev)
        if (commits := self._submodules.get(tree)) is None:
            entries = await self.entries(tree, is_attributes_file)  # The short listing that `pointers` needs too.
            commits = {path: entry.oid for path, entry in entries.items() if entry.mode == SUBMODULE}
            self._submodules[tree] = commits
        return commits

    async def pointers(self, rev: str) -> Mapping[str, tuple[TreeEntry, Pointer]]:
        """Return the files that Git LFS stores."""
        tree = await self.tree(rev)
        if (found := self._pointers.get(tree)) is None:
            found = self._pointers[tree] = await in_thread(lambda: self.lfs.pointers(tree))
        return found

    async def files(self, rev: str, wanted: PathFilter | None = None) -> list[str]:
        entries, submodules = await self.entries(rev, wanted), await self.submodules(rev)
        return [path for path in entries if path not in submodules]

    async def files_under(self, rev: str, folder: str) -> list[str]:
        prefix = folder.strip("/") + "/"

        def listed(objects: Objects) -> list[str]:
            tree = objects.resolve(f"{objects.tree(rev)}:{prefix}")
            if tree is None or objects.resolve(f"{tree}^{{tree}}") != tree:
                return []
            return list(objects.entries(tree, None, prefix))

        return await self._with_objects(listed)

    async def read(self, rev: str, path: str, *, follow_links: bool = True) -> bytes | None:
        if not await self.has(rev):
            return None
        return (await self.read_many(rev, [path], follow_links=follow_links)).get(path)

    async def read_text(self, rev: str, path: str) -> str | None:
        content = await self.read(rev, path)
        return None if content is None else content.decode("utf-8-sig", errors="replace")

    async def read_many(
        self, rev: str, paths: Iterable[str], largest: int | None = None, *, follow_links: bool = True
    ) -> dict[str, bytes]:
        """Return the contents of those of `paths` that are files of at most `largest` bytes.

        A symbolic link counts as the file that it leads to inside the repository, and else as absent.
        Without `follow_links`, its content is its target's path, as in a diff.
        """
        wanted = list(paths)

        def read(objects: Objects) -> dict[str, bytes]:
            tree = objects.tree(rev)
            entries = objects.find(tree, wanted)
            if follow_links:
                entries = _with_links_followed(objects, tree, wanted, entries)
            oids = {path: entry.oid for path, entry in entries.items() if entry.mode != SUBMODULE}
            if largest is not None:
                oids = {path: oid for path, oid in oids.items() if objects.size(oid) <= largest}
            return objects.contents(oids)

        return await self._with_objects(read)

    async def with_files(self, rev: str, files: Mapping[str, bytes | None]) -> str:
        """Write these files, and remove those whose content is None.

        A link at one of the paths is replaced, since whoever made it could aim the write at any file.
        To write through a link that is trusted, pass its `real_path`.
        """
        executable = {path for path, entry in (await self.find(rev, files)).items() if entry.mode == EXECUTABLE}

        def write(objects: Objects) -> dict[str, TreeEntry | None]:
            entries: dict[str, TreeEntry | None] = dict.fromkeys(files)
            for path, content in files.items():
                if content is not None:
                    entries[path] = TreeEntry(EXECUTABLE if path in executable else FILE, objects.write(content))
            return entries

        written = await self.with_entries(rev, await self._with_objects(write))
        return await self.with_pointers(rev, written, files)

    async def with_pointers(self, before: str, after: str, paths: Collection[str]) -> str:
        """In the tree `after`, put a pointer in place of each of `paths` that belongs in Git LFS."""
        return await self._with_objects(lambda objects: self.lfs.with_pointers(objects.tree(before), after, paths))

    async def with_paths_from(self, rev: str, source_rev: str, paths: Iterable[str]) -> str:
        """Make `paths` as they are in `source_rev`, which removes those that it lacks."""
        removed = dict.fromkeys(paths)
        return await self.with_entries(rev, removed | await self.find(source_rev, removed))

    async def without(self, rev: str, folder: str) -> str:
        return await self.with_entries(rev, dict.fromkeys(await self.files_under(rev, folder)))

    async def with_entries(self, rev: str, edits: Mapping[str, TreeEntry | None]) -> str:
        return await self._with_objects(lambda objects: objects.edited(objects.tree(rev), edits))

    async def as_checked_out(self, rev: str, base: str) -> str:
        """Give each file the line endings and encoding that the attributes of `base` ask for in a checkout."""
        return await self._with_objects(
            lambda objects: checked_out_tree(objects, objects.tree(rev), objects.tree(base))
        )

    async def as_committed(self, before: str, after: str, paths: Collection[str], base: str) -> str:
        """Undo `as_checked_out` for `paths` of the tree `after`, which were read from a checkout of `before`."""
        return await self._with_objects(
            lambda objects: committed_tree(objects, objects.tree(before), after, paths, objects.tree(base))
        )

    async def declared_encoding(self, rev: str, path: str) -> str | None:
        """Return the `working-tree-encoding` that the attributes of `rev` give to a path."""

        def look_up(objects: Objects) -> str | None:
            attributes = Attributes(objects, objects.tree(rev), near=[path])
            if not attributes.mention(b"working-tree-encoding"):
                return None
            conversion = conversions(attributes, [path]).get(path)
            return conversion.encoding if conversion else None

        return await self._with_objects(look_up)


def _with_links_followed(
    objects: Objects, tree: str, paths: list[str], found: Mapping[str, TreeEntry]
) -> dict[str, TreeEntry]:
    """A path that was not `found` is followed too, since a folder on its way may be a link."""
    entries = {}
    for path in paths:
        if path in found and found[path].mode != LINK:
            entries[path] = found[path]
            continue
        target = links.real_path(objects, tree, path)
        if target and (entry := objects.find(tree, [target]).get(target)):
            entries[path] = entry
    return entries
