"""Looks up the attributes that a tree's `.gitattributes` files give to paths."""

import tempfile
from codecs import BOM_UTF8
from collections.abc import Collection, Sequence
from pathlib import Path

from stages.toolkit.git.objects import FILE, Objects
from stages.toolkit.git.process import git, nul_separated

ATTRIBUTES_FILE = ".gitattributes"
# How `git check-attr` reports `name`, `-name`, and no mention of the name.
SET, UNSET, UNSPECIFIED = "set", "unset", "unspecified"


def is_attributes_file(path: str) -> bool:
    return path.rpartition("/")[2] == ATTRIBUTES_FILE


class Attributes:
    """The `.gitattributes` files of one tree. Every method blocks."""

    def __init__(self, objects: Objects, tree: str, near: Collection[str] | None = None) -> None:
        """With `near`, only the files that can apply to those paths are read."""
        self._objects = objects
        if near is None:
            entries = objects.entries(tree, is_attributes_file)
        else:
            entries = objects.find(tree, [folder + ATTRIBUTES_FILE for folder in _folders_above(near)])
        # Git skips a byte order mark in a file, but not in a blob.
        self._texts = {
            path: objects.content(entry.oid).removeprefix(BOM_UTF8) for path, entry in entries.items() if entry.is_file
        }

    def mention(self, *words: bytes) -> bool:
        """Whether any of the files holds one of these words. If not, a caller can skip the slower `look_up`."""
        return any(word in text for text in self._texts.values() for word in words)

    def look_up(self, paths: Collection[str], names: Sequence[str]) -> dict[str, dict[str, str]]:
        """Return, for each path, the value of each named attribute."""
        rows = [f"{FILE} {self._objects.write(text)}\t{path}" for path, text in self._texts.items()]
        env = {"GIT_OBJECT_DIRECTORY": str(self._objects.folder)}
        # Arcus's own repository overrules every attribute, so git is asked in one that has only these files.
        with tempfile.TemporaryDirectory() as folder:
            git_dir = Path(folder)
            (git_dir / "refs").mkdir()
            (git_dir / "HEAD").write_text("ref: refs/heads/none\n")
            git(git_dir, "update-index", "-z", "--index-info", stdin=nul_separated(rows), env=env)
            output = git(
                git_dir, "check-attr", "--cached", "-z", "--stdin", *names, stdin=nul_separated(paths), env=env
            )
        fields = output.fields
        values: dict[str, dict[str, str]] = {}
        for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
            values.setdefault(path, {})[name] = value
        return values


def _folders_above(paths: Collection[str]) -> set[str]:
    """For `a/b/c`, these are the root (the empty string), `a/` and `a/b/`."""
    return {"", *(path[: at + 1] for path in paths for at, letter in enumerate(path) if letter == "/")}
