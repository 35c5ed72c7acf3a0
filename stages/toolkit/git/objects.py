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

FOLDER, SUBMODULE, LINK, FILE, PROGRAM = "40000", "160000", "120000", "100644", "100755"
ATTRIBUTES_FILE = ".gitattributes"
EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"  # Every repository has it, stored or not.
MAX_FILES = 2_000_000  # A few small trees that name each other can list billions.
MAX_DEPTH = 200
MAX_READ_BYTES = 1 << 30  # A small pack can hold files that would fill any memory.
REMEMBERED_ENTRIES = 800_000  # Counted again in each folder above them.
_ROW = re.compile(rb"0*(\d+) ([^\0]+)\0(.{20})", re.DOTALL)
# With the spellings that some file systems take for `.git`.
_NOT_A_NAME = re.compile(r"|\.\.?|(\.git|git~1)[. ]*([:\\].*)?|.*\0.*", re.IGNORECASE | re.DOTALL)
_UNSEEN = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")

# libgit2 has no settings but these, which hold for the process.
for _level in (ConfigLevel.SYSTEM, ConfigLevel.XDG, ConfigLevel.GLOBAL):
    pygit2.settings.search_path[_level] = ""
pygit2.settings.cache_max_size(16 << 20)


class Entry(NamedTuple):
    mode: str
    oid: str


# The same function each time, as its answers are remembered.
Wanted = Callable[[str], object]


class _Listing(NamedTuple):
    entries: dict[str, Entry]
    size: int  # With the folders, and the files that were not wanted.


def is_attributes_file(path: str) -> bool:
    return path.rpartition("/")[2] == ATTRIBUTES_FILE


class Objects:
    """Every method blocks. libgit2 runs no program, and is never asked to touch a worktree or a network."""

    def __init__(self, path: Path) -> None:
        self._git = pygit2.Repository(path, RepositoryOpenFlag.NO_SEARCH)
        listings: LRUCache[object, _Listing] = LRUCache(REMEMBERED_ENTRIES, lambda listing: len(listing.entries) + 10)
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
        with _lacking(oid):
            return bytes(self._git.odb.read(oid)[1])

    def contents(self, oids: Mapping[str, str]) -> dict[str, bytes]:
        """By path."""
        if sum(map(self.size, oids.values())) > MAX_READ_BYTES:
            raise GitError(f"The files to read hold over {MAX_READ_BYTES >> 30} GB together. Split the change.")
        return {path: self.content(oid) for path, oid in oids.items()}

    def size(self, oid: str) -> int:
        with _lacking(oid):
            return int(self._git.odb.read_header(oid)[1])

    def write(self, content: bytes) -> str:
        return str(self._git.create_blob(content))

    def find(self, tree: str, paths: Sequence[str]) -> dict[str, Entry]:
        """Those of `paths` that are in the tree and are no folders. Only the folders on their way are read."""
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

    def entries(self, tree: str, wanted: Wanted | None = None, prefix: str = "") -> Mapping[str, Entry]:
        """The wanted files, and every submodule. Of a tree like one seen before, only the changed folders are read."""
        return self._listing(tree, wanted, prefix).entries

    def _list(self, tree: str, wanted: Wanted | None, prefix: str) -> _Listing:
        _check_depth(prefix)
        found: dict[str, Entry] = {}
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

    def _children(self, tree: str) -> dict[str, Entry]:
        # Not libgit2's tree builder, which takes no name that is not UTF-8.
        rows = [] if tree == EMPTY_TREE else _ROW.findall(self.content(tree))
        return {os.fsdecode(name): Entry(sys.intern(mode.decode()), oid.hex()) for mode, name, oid in rows}

    def edited(self, tree: str, edits: Mapping[str, Entry | None]) -> str:
        """The tree with these paths set, or removed where the entry is None."""
        for path in (path for path, entry in edits.items() if entry):
            _check_depth(path)
            if any(_NOT_A_NAME.fullmatch(name) for name in _UNSEEN.sub("", path).split("/")):
                raise GitError(f"Not a path inside a repository: {path}")
        return self._write_tree(self._edit(self._children(tree), edits)) if edits else tree

    def _edit(self, children: dict[str, Entry], edits: Mapping[str, Entry | None]) -> dict[str, Entry]:
        deeper: dict[str, dict[str, Entry | None]] = {}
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
            if left := self._edit(self._children(children[name].oid) if is_folder else {}, inner):
                children[name] = Entry(FOLDER, self._write_tree(left))
            elif is_folder:
                del children[name]
        return children

    def _write_tree(self, children: Mapping[str, Entry]) -> str:
        rows = sorted(
            (os.fsencode(name) + b"/" * (mode == FOLDER), mode, oid) for name, (mode, oid) in children.items()
        )
        content = (b"%s %s\0%s" % (mode.encode(), name.rstrip(b"/"), bytes.fromhex(oid)) for name, mode, oid in rows)
        return str(self._git.odb.write(ObjectType.TREE, b"".join(content)))

    def commit(self, tree: str, parents: Sequence[str], message: str, name: str, email: str) -> str:
        commits = [self.resolve(f"{parent}^{{commit}}") or "" for parent in parents]
        if not all(commits):
            raise GitError(f"The repository lacks one of the commits {', '.join(parents)}.")
        person = pygit2.Signature(name, email)
        return str(self._git.create_commit(None, person, person, message, self.tree(tree), [*dict.fromkeys(commits)]))


def _check_depth(path: str) -> None:
    if path.count("/") > MAX_DEPTH:
        raise GitError(f"{path[:200]}… is over {MAX_DEPTH} folders deep, which is more than Arcus reads.")


@contextmanager
def _lacking(oid: str) -> Iterator[None]:
    try:
        yield
    except KeyError:
        raise GitError(f"The repository lacks the object {oid}.") from None
