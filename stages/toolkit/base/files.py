"""File operations that are safe on folders which a sandboxed command could write to. No link is ever followed."""

import os
import shutil
import stat
import subprocess
from collections.abc import Collection
from pathlib import Path

MAX_DEPTH = 200
MAX_PATH_BYTES = 3800  # With a file's name, Linux takes no longer one.


def is_direct(path: Path) -> bool:
    """Whether no folder on the way to `path` is a symbolic link."""
    return os.path.realpath(path.parent) == str(path.parent)


def is_file(path: Path) -> bool:
    return is_direct(path) and not path.is_symlink() and path.is_file()


def is_folder(path: Path) -> bool:
    return is_direct(path) and not path.is_symlink() and path.is_dir()


def make_walkable(folder: Path, skipped: Collection[Path] = ()) -> None:
    """Clear what git cannot walk: a locked folder, a pipe that it would wait on for ever, and endless nesting."""
    left_alone, folders = set(map(str, skipped)), [(str(folder), 0)]
    while folders:
        path, depth = folders.pop()
        if depth > MAX_DEPTH or len(os.fsencode(path)) > MAX_PATH_BYTES:
            remove(Path(path))
            continue
        if not os.access(path, os.R_OK | os.W_OK | os.X_OK):
            Path(path).chmod(stat.S_IRWXU)
        for entry in list(os.scandir(path)):
            if entry.is_dir(follow_symlinks=False):
                if entry.path not in left_alone:
                    folders.append((entry.path, depth + 1))
            elif not (entry.is_symlink() or entry.is_file()):
                Path(entry).unlink()


def remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):  # These two programs follow no link, and go to any depth.
        subprocess.run(["chmod", "-R", "u+rwX", path], capture_output=True, check=False)
        subprocess.run(["rm", "-rf", path], capture_output=True, check=True)


def empty(folder: Path) -> None:
    """Leave an empty folder at this path, whatever was there."""
    remove(folder)
    folder.mkdir(parents=True)


def copy(source: Path, target: Path) -> None:
    """Copy a file, link or folder, unless the target exists or lies behind a link."""
    if os.path.lexists(target) or not is_direct(target):
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    if is_folder(source):
        shutil.copytree(source, target, symlinks=True)
    elif source.is_symlink() or source.is_file():
        shutil.copy2(source, target, follow_symlinks=False)


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}")
    draft.write_text(text, encoding="utf-8", errors="surrogateescape")
    draft.replace(path)
