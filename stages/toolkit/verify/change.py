"""The files that differ between two trees, read once and shared by all checks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Self

from pygit2 import Patch
from pygit2.enums import DiffOption

from stages.toolkit.git.repository import Repository
from stages.toolkit.syntax.definitions import Definition, words_of
from stages.toolkit.verify.syntax.source import Source

PROSE_SUFFIXES = {".md", ".mdx", ".markdown", ".rst", ".adoc"}


@dataclass(frozen=True)
class FileVersion:
    """One file, on one side of a change."""

    path: str
    content: bytes
    test_side: bool = False  # It is a test, or exists for tests: a helper, a fixture, a snapshot.

    @cached_property
    def text(self) -> str:
        """Its content as text, or an empty string for a binary file."""
        if b"\0" in self.content[:8000]:
            return ""
        return self.content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.path).suffix.lower()

    @cached_property
    def source(self) -> Source | None:
        return Source.of(self.path, self.text)

    @cached_property
    def definitions(self) -> list[Definition]:
        return self.source.outline(self.test_side) if self.source else []


@dataclass(frozen=True)
class ChangedFile:
    """Both versions of a file. One is None if the file was added or removed."""

    old: FileVersion | None
    new: FileVersion | None

    @cached_property
    def added_lines(self) -> dict[int, str]:
        """The lines that are new or edited, by number."""
        lines = self.new.lines if self.new else []
        return {number: lines[number - 1] for numbers, _ in self._hunks for number in numbers}

    @cached_property
    def inserted_lines(self) -> set[int]:
        """The numbers of the added lines that replace no old line."""
        return {number for numbers, replaced in self._hunks if not replaced for number in numbers}

    @cached_property
    def _hunks(self) -> list[tuple[range, int]]:
        """Each run of added lines, with the number of old lines that it replaces."""
        if not self.new:
            return []
        old, new = (f"{side.text}\n".encode() if side else b"" for side in (self.old, self.new))
        patch = Patch.create_from(old, new, flag=DiffOption.FORCE_TEXT, context_lines=0)
        return [(range(hunk.new_start, hunk.new_start + hunk.new_lines), hunk.old_lines) for hunk in patch.hunks]


@dataclass(frozen=True)
class Change:
    """What differs between `base` and `head`, each a commit or a tree. The two lists of paths hold every file."""

    base: str
    head: str
    files: list[ChangedFile]
    base_paths: list[str]
    head_paths: list[str]
    is_test_side: Callable[[str], bool] = lambda _: True  # For the paths that did not change.

    @classmethod
    async def between(cls, repository: Repository, base: str, head: str, is_test_side: Callable[[str], bool]) -> Self:
        changes = await repository.changes(base, head)
        before = await read_files(repository, base, (c.old_path or c.path for c in changes), is_test_side)
        after = await read_files(repository, head, (c.path for c in changes), is_test_side)
        files = [ChangedFile(before.get(c.old_path or c.path), after.get(c.path)) for c in changes]
        return cls(base, head, files, await repository.files(base), await repository.files(head), is_test_side)

    @cached_property
    def old(self) -> list[FileVersion]:
        return [file.old for file in self.files if file.old]

    @cached_property
    def new(self) -> list[FileVersion]:
        return [file.new for file in self.files if file.new]

    @cached_property
    def new_words(self) -> set[str]:
        """The words that the change brings into the product's files."""
        old, new = ({w for v in side if not v.test_side for w in words_of(v.text)} for side in (self.old, self.new))
        return new - old

    @cached_property
    def moves(self) -> dict[str, str]:
        """The new path of each file that is on both sides, whether it moved or not."""
        return {file.old.path: file.new.path for file in self.files if file.old and file.new}


async def read_files(
    repository: Repository, rev: str, paths: Iterable[str], is_test_side: Callable[[str], bool] = lambda _: False
) -> dict[str, FileVersion]:
    """Read those of `paths` that `rev` has. A submodule reads as the line that git's diff shows for it."""
    wanted = dict.fromkeys(paths)
    links = {path: f"Subproject commit {oid}\n".encode() for path, oid in (await repository.submodules(rev)).items()}
    contents = await repository.read_many(rev, wanted, follow_links=False)
    contents |= {path: links[path] for path in links if path in wanted}
    return {path: FileVersion(path, content, is_test_side(path)) for path, content in contents.items()}
