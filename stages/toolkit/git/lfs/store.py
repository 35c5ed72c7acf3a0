"""The contents of Git LFS files, kept as blobs that no commit names. `git lfs` itself is never run."""

import tempfile
from codecs import BOM_UTF8
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from stages.toolkit.base import files
from stages.toolkit.git.lfs.pointer import MAX_POINTER_BYTES, Pointer
from stages.toolkit.git.objects import ATTRIBUTES_FILE, FILE, PROGRAM, Entry, Objects, is_attributes_file
from stages.toolkit.git.process import git, nul_separated


class LfsStore:
    """Every method blocks. A small file for each pointer names its blob."""

    def __init__(self, git_dir: Path, objects: Objects) -> None:
        self._git_dir, self._objects = git_dir, objects
        self._held = git_dir / "lfs" / "held"
        self._unsent = git_dir / "lfs" / "unsent"  # Made here, and on no server yet.

    def blob_of(self, pointer: Pointer) -> str | None:
        for folder in (self._unsent, self._held):
            with suppress(FileNotFoundError):
                return (folder / pointer.name).read_text()
        return None

    def pointer_in(self, entry: Entry | None) -> Pointer | None:
        if entry and entry.mode in (FILE, PROGRAM) and self._objects.size(entry.oid) < MAX_POINTER_BYTES:
            return Pointer.parse(self._objects.content(entry.oid))
        return None

    def pointers(self, tree: str) -> dict[str, tuple[Entry, Pointer]]:
        rules = self._rules(self._objects.entries(tree, is_attributes_file))
        entries = self._objects.entries(tree) if rules else {}
        found = ((path, self.pointer_in(entries[path])) for path in self._tracked(rules, entries))
        return {path: (entries[path], pointer) for path, pointer in found if pointer}

    def stored(self, before: str, after: str, paths: Collection[str]) -> str:
        """`after`, with a pointer for each of `paths` that its attributes give to LFS."""
        objects = self._objects
        folders = {path[: at + 1] for path in paths for at, letter in enumerate(path) if letter == "/"}
        rules = self._rules(objects.find(after, [folder + ATTRIBUTES_FILE for folder in ("", *folders)]))
        if not (tracked := self._tracked(rules, paths)):
            return after
        old, edits = objects.find(before, tracked), {}
        for path, entry in objects.find(after, tracked).items():
            if entry.mode in (FILE, PROGRAM) and objects.size(entry.oid) and not self.pointer_in(entry):
                known = self.pointer_in(old.get(path))
                pointer = known if known and self.blob_of(known) == entry.oid else self._take(entry.oid, known)
                edits[path] = Entry(entry.mode, old[path].oid if pointer == known else objects.write(pointer.text))
        return objects.edited(after, edits)

    def _take(self, blob: str, known: Pointer | None) -> Pointer:
        with tempfile.NamedTemporaryFile(dir=self._git_dir) as file:
            self.export(blob, Path(file.name))
            pointer = Pointer.to(Path(file.name))
        self.record(pointer, blob, unsent=pointer != known)
        return pointer

    def _rules(self, attribute_files: Mapping[str, Entry]) -> dict[str, str]:
        """Their blobs, or none if none speaks of LFS. Git skips a byte order mark in a file, but not in a blob."""
        texts = {path: self._objects.content(e.oid) for path, e in attribute_files.items() if e.mode in (FILE, PROGRAM)}
        if not any(b"filter=lfs" in text for text in texts.values()):
            return {}
        return {path: self._objects.write(text.removeprefix(BOM_UTF8)) for path, text in texts.items()}

    def _tracked(self, rules: Mapping[str, str], paths: Iterable[str]) -> list[str]:
        if not rules:
            return []
        # Arcus's own repository overrules every attribute, so git is asked in one that has only these files.
        with tempfile.TemporaryDirectory() as folder:
            empty, env = Path(folder), {"GIT_OBJECT_DIRECTORY": str(self._git_dir / "objects")}
            (empty / "refs").mkdir()
            (empty / "HEAD").write_text("ref: refs/heads/none\n")
            rows = nul_separated([f"{FILE} {blob}\t{path}" for path, blob in rules.items()])
            git(empty, "update-index", "-z", "--index-info", stdin=rows, env=env)
            asked = nul_separated(list(paths))
            said = git(empty, "check-attr", "--cached", "-z", "--stdin", "filter", stdin=asked, env=env).fields
        return [path for path, value in zip(said[::3], said[2::3], strict=True) if value == "lfs"]

    def add(self, contents: Mapping[Pointer, Path]) -> None:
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
        """The blobs that were made here and that the pointers in this range of commits name."""
        waiting = [Pointer.named(file.name) for file in self._unsent.glob("*") if not file.suffix]
        if not waiting:
            return {}
        listed = set(git(self._git_dir, "rev-list", "--objects", "--no-object-names", *revisions, "--").text.split())
        named = (pointer for pointer in waiting if self._objects.write(pointer.text) in listed)
        return {pointer: blob for pointer in named if (blob := self.blob_of(pointer))}
