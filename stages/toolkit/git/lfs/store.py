"""The contents of Git LFS files, kept as blobs that no commit names. `git lfs` itself is never run."""

import tempfile
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from stages.toolkit.base import files
from stages.toolkit.git.attributes import Attributes
from stages.toolkit.git.lfs.pointer import MAX_POINTER_BYTES, Pointer
from stages.toolkit.git.objects import Objects, TreeEntry
from stages.toolkit.git.process import git

_LFS_RULE = b"filter=lfs"


class LfsStore:
    """Maps each pointer to the blob of its content, with one small file a pointer. Every method blocks."""

    def __init__(self, git_dir: Path, objects: Objects) -> None:
        self._git_dir, self._objects = git_dir, objects
        self._held = git_dir / "lfs" / "held"
        self._unsent = git_dir / "lfs" / "unsent"  # Made here, and on no server yet.

    def blob_of(self, pointer: Pointer) -> str | None:
        for folder in (self._unsent, self._held):
            with suppress(FileNotFoundError):
                return (folder / pointer.name).read_text()
        return None

    def pointer_in(self, entry: TreeEntry | None) -> Pointer | None:
        if entry and entry.is_file and self._objects.size(entry.oid) < MAX_POINTER_BYTES:
            return Pointer.parse(self._objects.content(entry.oid))
        return None

    def pointers(self, tree: str) -> dict[str, tuple[TreeEntry, Pointer]]:
        """Return the tree's LFS files, by path."""
        attributes = Attributes(self._objects, tree)
        if not attributes.mention(_LFS_RULE):
            return {}
        entries = self._objects.entries(tree)
        found = ((path, self.pointer_in(entries[path])) for path in _tracked(attributes, entries))
        return {path: (entries[path], pointer) for path, pointer in found if pointer}

    def with_pointers(self, before: str, after: str, paths: Collection[str]) -> str:
        """Return the tree `after`, with a pointer in place of each of `paths` that its attributes give to LFS."""
        objects = self._objects
        attributes = Attributes(objects, after, near=paths)
        if not attributes.mention(_LFS_RULE):
            return after
        tracked = _tracked(attributes, paths)
        old_entries, edits = objects.find(before, tracked), {}
        for path, entry in objects.find(after, tracked).items():
            if not entry.is_file or objects.size(entry.oid) == 0 or self.pointer_in(entry):
                continue
            old_pointer = self.pointer_in(old_entries.get(path))
            pointer = self._pointer_to(entry.oid, old_pointer)
            blob = old_entries[path].oid if pointer == old_pointer else objects.write(pointer.text)
            edits[path] = TreeEntry(entry.mode, blob)
        return objects.edited(after, edits)

    def _pointer_to(self, blob: str, old_pointer: Pointer | None) -> Pointer:
        """Store a blob. Unless it is what `old_pointer` names, it is sent with the next push."""
        if old_pointer and self.blob_of(old_pointer) == blob:
            return old_pointer
        with tempfile.NamedTemporaryFile(dir=self._git_dir) as file:
            self.export(blob, Path(file.name))
            pointer = Pointer.to(Path(file.name))
        self.record(pointer, blob, unsent=pointer != old_pointer)
        return pointer

    def add(self, contents: Mapping[Pointer, Path]) -> None:
        """Store downloaded files, which must lie inside the git folder."""
        paths = "".join(f"{path.relative_to(self._git_dir)}\n" for path in contents.values()).encode()
        options = ("-w", "--no-filters", "--stdin-paths")
        blobs = git(self._git_dir, "hash-object", *options, stdin=paths, settings={"core.compression": "1"}).text
        for pointer, blob in zip(contents, blobs.split(), strict=True):
            self.record(pointer, blob, unsent=False)

    def export(self, blob: str, target: Path) -> None:
        with target.open("wb") as file:
            git(self._git_dir, "cat-file", "blob", blob, stdout=file)

    def record(self, pointer: Pointer, blob: str, unsent: bool) -> None:
        files.write_atomically((self._unsent if unsent else self._held) / pointer.name, blob)
        if not unsent:
            (self._unsent / pointer.name).unlink(missing_ok=True)

    def unsent(self, *revisions: str) -> dict[Pointer, str]:
        """Return the blobs that no server has yet and that pointers in this range of commits name."""
        waiting = [Pointer.named(file.name) for file in self._unsent.glob("*") if not file.suffix]
        if not waiting:
            return {}
        listed = set(git(self._git_dir, "rev-list", "--objects", "--no-object-names", *revisions, "--").text.split())
        named = (pointer for pointer in waiting if self._objects.write(pointer.text) in listed)
        return {pointer: blob for pointer in named if (blob := self.blob_of(pointer))}


def _tracked(attributes: Attributes, paths: Collection[str]) -> list[str]:
    return [path for path, values in attributes.look_up(paths, ["filter"]).items() if values["filter"] == "lfs"]
