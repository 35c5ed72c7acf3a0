"""Handles, from outside, files that a sandboxed command has had its hands on. No link is ever followed."""

import os
import shutil
import stat
from pathlib import Path


def is_direct(path: Path) -> bool:
    """Whether no folder on the way to `path` is a symbolic link."""
    return os.path.realpath(path.parent) == str(path.parent)


def is_file(path: Path) -> bool:
    return is_direct(path) and not path.is_symlink() and path.is_file()


def is_folder(path: Path) -> bool:
    return is_direct(path) and not path.is_symlink() and path.is_dir()


def unlock(folder: Path) -> None:
    """Give the owner back the folders that a command made read-only or unreadable."""
    folder.chmod(stat.S_IRWXU)
    for child in folder.iterdir():
        if not child.is_symlink() and child.is_dir():
            unlock(child)


def remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        unlock(path)
        shutil.rmtree(path)


def empty(folder: Path) -> None:
    remove(folder)
    folder.mkdir(parents=True)


def copy(source: Path, target: Path) -> None:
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
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
