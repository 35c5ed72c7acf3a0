"""Reads and writes single objects in this process, where starting git would cost twenty times the work."""

import os
import re
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pygit2
from cachetools import LRUCache, cached
from pygit2.enums import ConfigLevel, ObjectType, RepositoryOpenFlag

from stages.toolkit.git.process import GitError

# The modes of tree entries.
FOLDER, SUBMODULE, LINK, FILE, EXECUTABLE = "40000", "160000", "120000", "100644", "100755"
EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"  # Every repository has it, stored or not.
MAX_FILES = 2_000_000  # A few small trees that name each other can list billions.
MAX_DEPTH = 200
MAX_READ_BYTES = 1 << 30  # A small pack can hold files that would fill any memory.
CACHED_ENTRIES = 800_000  # Counted again in each folder above them.
_TREE_ROW = re.compile(rb"0*(\d+) ([^\0]+)\0(.{20})", re.DOTALL)
# Names that no tree may hold, with the spellings that some file systems take for `.git`.
_FORBIDDEN_NAME = re.compile(r"|\.\.?|(\.git|git~1)[. ]*([:\\].*)?|.*\0.*", re.IGNORECASE | re.DOTALL)
_IGNORED_BY_MACOS = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")

# libgit2 has no settings but these, which hold for the process.
for _level in (ConfigLevel.SYSTEM, ConfigLevel.XDG, ConfigLevel.GLOBAL):
    pygit2.settings.search_path[_level] = ""
pygit2.settings.cache_max_size(16 << 20)


class TreeEntry(NamedTuple):
    mode: str
    oid: str

    @property
    def is_file(self) -> bool:
        """Whether it is a regular file, and so no folder, link or submodule."""
        return self.mode in (FILE, EXECUTABLE)


# Says which paths a listing should hold. Pass the same function each time, since listings are cached by it.
PathFilter = Callable[[str], object]


class _Listing(NamedTuple):
    entries: dict[str, TreeEntry]
    size: int  # With the folders, and the files that were not wanted.


class Objects:
    """A repository's object database. Every method blocks.

    libgit2 runs no program, and is never asked to touch a worktree or a network.
    """

    def __init__(self, path: Path) -> None:
        self.folder = path / "objects"
        self._git = pygit2.Repository(path, RepositoryOpenFlag.NO_SEARCH)
        listings: LRUCache[object, _Listing] = LRUCache(CACHED_ENTRIES, lambda listing: len(listing.entries) + 10)
        self._listing = cached(listings, lock=threading.Lock())(self._list)

    def resolve(self, rev: str) -> str | None:
        try:
            return str(self._git.revparse_single(rev).id)
        except (KeyError, ValueError, pygit2.GitError):
            return None

    def has(self, oid: str) -> bool:
        return oid in self._git.odb

    def tree(self, rev: str) -> str:
        if tree := self.resolve(f"{rev}^{{tree}}"):
            return tree
        raise GitError(f"The repository has no commit or tree {rev!r}.")

    def content(self, oid: str) -> bytes:
        with _must_exist(oid):
            return bytes(self._git.odb.read(oid)[1])

    def contents(self, oids: Mapping[str, str]) -> dict[str, bytes]:
        """Read several blobs, which are given and returned by path."""
        if sum(map(self.size, oids.values())) > MAX_READ_BYTES:
            raise GitError(f"The files to read hold over {MAX_READ_BYTES >> 30} GB together. Split the change.")
        return {path: self.content(oid) for path, oid in oids.items()}

    def size(self, oid: str) -> int:
        with _must_exist(oid):
            return int(self._git.odb.read_header(oid)[1])

    def write(self, content: bytes) -> str:
        return str(self._git.create_blob(content))

    def find(self, tree: str, paths: Sequence[str]) -> dict[str, TreeEntry]:
        """Return the entries of those of `paths` that are no folders. Only the folders on their way are read."""
        folders = {"": self._children(tree)}
        found = {}
        for path in paths:
            way, children = "", folders[""]
            *parents, name = path.split("/")
            for parent in parents:
                way += f"{parent}/"
                if way not in folders:
                    entry = children.get(parent)
                    folders[way] = self._children(entry.oid) if entry and entry.mode == FOLDER else {}
                children = folders[way]
            if name in children and children[name].mode != FOLDER:
                found[path] = children[name]
        return found

    def entries(self, tree: str, wanted: PathFilter | None = None, prefix: str = "") -> Mapping[str, TreeEntry]:
        """List the wanted files and every submodule. Listings are cached by folder, so a similar tree is quick."""
        return self._listing(tree, wanted, prefix).entries

    def _list(self, tree: str, wanted: PathFilter | None, prefix: str) -> _Listing:
        _check_depth(prefix)
        found: dict[str, TreeEntry] = {}
        size = 0
        for name, entry in self._children(tree).items():
            size += 1
            if entry.mode == FOLDER:
                inner = self._listing(entry.oid, wanted, f"{prefix}{name}/")
                found |= inner.entries
                size += inner.size
            elif wanted is None or entry.mode == SUBMODULE or wanted(prefix + name):
                found[prefix + name] = entry
            if size > MAX_FILES:
                raise GitError(f"The repository has over {MAX_FILES:,} files and folders, more than Arcus reads.")
        return _Listing(found, size)

    def _children(self, tree: str) -> dict[str, TreeEntry]:
        # Not libgit2's tree builder, which takes no name that is not UTF-8.
        rows = [] if tree == EMPTY_TREE else _TREE_ROW.findall(self.content(tree))
        return {os.fsdecode(name): TreeEntry(sys.intern(mode.decode()), oid.hex()) for mode, name, oid in rows}

    def edited(self, tree: str, edits: Mapping[str, TreeEntry | None]) -> str:
        """Return the tree with these paths set, or removed where the entry is None."""
        if not edits:
            return tree
        for path, entry in edits.items():
            if entry:
                _check_path(path)
        return self._write_tree(self._edit(self._children(tree), edits))

    def _edit(self, children: dict[str, TreeEntry], edits: Mapping[str, TreeEntry | None]) -> dict[str, TreeEntry]:
        deeper: dict[str, dict[str, TreeEntry | None]] = {}
        for path, entry in edits.items():
            name, slash, rest = path.partition("/")
            if slash:
                deeper.setdefault(name, {})[rest] = entry
            elif entry:
                children[name] = entry
            elif name in children and children[name].mode != FOLDER:
                del children[name]
        for name, inner in deeper.items():
            is_folder = name in children and children[name].mode == FOLDER
            existing = self._children(children[name].oid) if is_folder else {}
            if remaining := self._edit(existing, inner):
                children[name] = TreeEntry(FOLDER, self._write_tree(remaining))
            elif is_folder:
                del children[name]
        return children

    def _write_tree(self, children: Mapping[str, TreeEntry]) -> str:
        rows = {}
        for name, (mode, oid) in children.items():
            sort_key = f"{name}/" if mode == FOLDER else name  # Git sorts a folder as if its name ended in a slash.
            rows[os.fsencode(sort_key)] = b"%s %s\0%s" % (mode.encode(), os.fsencode(name), bytes.fromhex(oid))
        return str(self._git.odb.write(ObjectType.TREE, b"".join(rows[key] for key in sorted(rows))))

    def commit(
        self, tree: str, parents: Sequence[str], message: str, name: str, email: str, time: int | None = None
    ) -> str:
        """Write a commit that no ref names. `time` is in seconds since 1970, and by default now."""
        commits = [self.resolve(f"{parent}^{{commit}}") or "" for parent in parents]
        if not all(commits):
            raise GitError(f"The repository lacks one of the commits {', '.join(parents)}.")
        person = pygit2.Signature(name, email) if time is None else pygit2.Signature(name, email, time, 0)
        return str(self._git.create_commit(None, person, person, message, self.tree(tree), [*dict.fromkeys(commits)]))


def _check_path(path: str) -> None:
    _check_depth(path)
    if any(_FORBIDDEN_NAME.fullmatch(name) for name in _IGNORED_BY_MACOS.sub("", path).split("/")):
        raise GitError(f"Not a path inside a repository: {path}")


def _check_depth(path: str) -> None:
    if path.count("/") > MAX_DEPTH:
        raise GitError(f"{path[:200]}… is over {MAX_DEPTH} folders deep, which is more than Arcus reads.")


@contextmanager
def _must_exist(oid: str) -> Iterator[None]:
    """Turn libgit2's KeyError for a missing object into a GitError."""
    try:
        yield
    except KeyError:
        raise GitError(f"The repository lacks the object {oid}.") from None
