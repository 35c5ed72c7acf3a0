"""Measures a command from outside. It is not capped by rlimit: V8, Go and the JVM reserve far more than they use."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_IN_MEMORY = ("/memfd:", "/dev/shm/")


def family_of(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


def uses_more_memory(family: list[psutil.Process], memory_folders: Iterable[Path], most_bytes: int) -> bool:
    """Files that live in memory count too: those that a process holds open, and all in the sandbox's own folders."""
    folders = dict(_folders(family[-1].pid, memory_folders)) if family else {}
    held = {file: size for member in family for file, size in _open_files(member.pid) if file[0] not in folders}
    room = most_bytes - sum(folders.values()) - sum(held.values())
    # Resident sizes are cheap to read, but count shared pages once for each process.
    return all(sum(_size(member, exact) for member in family) > room for exact in (False, True))


def _size(process: psutil.Process, exact: bool) -> int:
    if exact:
        with suppress(psutil.Error):
            memory = process.memory_full_info()
            return int(getattr(memory, "pss", memory.uss))
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def _folders(pid: int, folders: Iterable[Path]) -> Iterator[tuple[int, int]]:
    """The device of each, as this process sees it, and the bytes on it."""
    for folder in folders:
        with suppress(OSError):
            seen = Path(f"/proc/{pid}/root{folder}")
            device, space = seen.stat().st_dev, os.statvfs(seen)
            if not (folder.exists() and folder.stat().st_dev == device):  # until it is set up, it sees the machine's
                yield device, (space.f_blocks - space.f_bfree) * space.f_frsize


def _open_files(pid: int) -> Iterator[tuple[tuple[int, int], int]]:
    with suppress(OSError):
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with suppress(OSError):
                if str(descriptor.readlink()).startswith(_IN_MEMORY):
                    found = descriptor.stat()
                    yield (found.st_dev, found.st_ino), found.st_blocks * 512
