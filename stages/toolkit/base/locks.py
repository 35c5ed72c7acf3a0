"""File locks that hold across tasks and processes, and that the kernel frees when their holder dies."""

import asyncio
import fcntl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import BinaryIO

POLL_SECONDS = 0.02


def try_lock(path: Path) -> BinaryIO | None:
    """Take the lock and return its open file, or None if someone else holds it. Closing the file releases it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


@asynccontextmanager
async def locked(path: Path) -> AsyncIterator[None]:
    while (file := try_lock(path)) is None:
        await asyncio.sleep(POLL_SECONDS)
    with file:
        yield
