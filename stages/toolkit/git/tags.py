"""The tags of the repository that Arcus has copied, which give `git describe` a project's version."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from stages.toolkit.base import files
from stages.toolkit.git.objects import Objects

PREFIX = "refs/tags/"
PEELED = "^{}"  # A listing gives an annotated tag twice. With this ending, it gives the commit.


class Tags:
    """Saves and lists tags. Every method blocks.

    The tags are kept in a file in the format of `packed-refs`, which each worktree copies. They are not refs of
    Arcus's own repository, so no tag's name can pass for a branch or a commit there.
    """

    def __init__(self, git_dir: Path, objects: Objects) -> None:
        self._file = git_dir / "tags"
        self._objects = objects

    def packed_refs(self) -> str:
        with suppress(FileNotFoundError):
            return self._file.read_text("utf-8")
        return ""

    def listing(self) -> dict[str, str]:
        """List the saved tags as `git ls-remote` would."""
        tags = parse_refs(self.packed_refs())
        return tags | {name + PEELED: self._objects.resolve(oid + PEELED) or oid for name, oid in tags.items()}

    def objects_to_fetch(self, listing: Mapping[str, str]) -> list[str]:
        """Return the ids of the annotated tags that are not here, though their commits are."""
        return [
            oid
            for name, oid in _tags_in(listing).items()
            if not self._objects.has(oid) and self._objects.has(listing.get(name + PEELED, oid))
        ]

    def save(self, listing: Mapping[str, str]) -> None:
        """Replace the saved tags with those in `listing` whose commits are here."""
        tags = _tags_in(listing)
        text = "".join(f"{tags[name]} {name}\n" for name in sorted(tags) if self._is_of_a_commit(tags[name]))
        if text != self.packed_refs():
            files.write_atomically(self._file, text)

    def _is_of_a_commit(self, oid: str) -> bool:
        return self._objects.has(oid) and self._objects.resolve(f"{oid}^{{commit}}") is not None


def parse_refs(output: str) -> dict[str, str]:
    """Read each ref's object id, from the output of `git ls-remote` or `git show-ref`."""
    rows = (line.split(maxsplit=1) for line in output.split("\n") if line)
    return {name: oid for oid, name in rows}


def _tags_in(listing: Mapping[str, str]) -> dict[str, str]:
    return {name: oid for name, oid in listing.items() if name.startswith(PREFIX) and not name.endswith(PEELED)}
