"""Measures a command's memory from outside the sandbox.

An rlimit cannot cap it, because V8, Go and the JVM reserve far more address space than they use.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_IN_MEMORY = ("/memfd:", "/dev/shm/")


def descendants_of(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


def uses_more_memory(processes: list[psutil.Process], memory_folders: Iterable[Path], most_bytes: int) -> bool:
    """Whether the processes use more than `most_bytes`, counting their files in memory and in `memory_folders`."""
    folders = dict(_folders(processes[-1].pid, memory_folders)) if processes else {}
    held = {file: size for process in processes for file, size in _open_files(process.pid) if file[0] not in folders}
    room = most_bytes - sum(folders.values()) - sum(held.values())
    # Resident sizes are cheap to read, but count shared pages once for each process.
    return all(sum(_size(process, exact) for process in processes) > room for exact in (False, True))


def _size(process: psutil.Process, exact: bool) -> int:
    if exact:
        with suppress(psutil.Error):
            memory = process.memory_full_info()
            return int(getattr(memory, "pss", memory.uss))
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def _folders(pid: int, folders: Iterable[Path]) -> Iterator[tuple[int, int]]:
    """Yield each folder's device, as the process sees it, and the bytes used on it."""
    for folder in folders:
        with suppress(OSError):
            seen = Path(f"/proc/{pid}/root{folder}")
            device, space = seen.stat().st_dev, os.statvfs(seen)
            # Until the sandbox has made its mounts, the process sees the machine's own folder.
            is_the_machines = folder.exists() and folder.stat().st_dev == device
            if not is_the_machines:
                yield device, (space.f_blocks - space.f_bfree) * space.f_frsize


def _open_files(pid: int) -> Iterator[tuple[tuple[int, int], int]]:
    """Yield the device and inode, and the size, of each file in memory that the process holds open."""
    with suppress(OSError):
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with suppress(OSError):
                if str(descriptor.readlink()).startswith(_IN_MEMORY):
                    found = descriptor.stat()
                    yield (found.st_dev, found.st_ino), found.st_blocks * 512
