"""Removes a repository's clone, worktrees and downloads once they are unused or old. The next run makes them anew."""

import asyncio
import contextlib
import time
from pathlib import Path

from bot.base.durations import DAY, HOUR
from stages.toolkit.base import files

UNUSED_SECONDS = 7 * DAY
OLD_SECONDS = 30 * DAY  # so that a busy repository's cache does not grow for ever
IN_USE_SECONDS = DAY / 2  # no job lasts longer


def cache_folder(data_dir: Path, repository_id: int) -> Path:
    """A repository's folder on this worker's disk. Asking for it marks it as in use."""
    folder = data_dir / "repositories" / str(repository_id)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "used").touch()
    return folder


async def keep_pruning(data_dir: Path) -> None:
    while True:
        await asyncio.to_thread(prune, data_dir, time.time())
        await asyncio.sleep(HOUR)


def prune(data_dir: Path, now: float) -> None:
    for used in data_dir.glob("repositories/*/used"):
        with contextlib.suppress(OSError):  # another worker on this disk was first
            unused = now - used.stat().st_mtime
            age = now - used.parent.stat().st_mtime
            if unused > UNUSED_SECONDS or (age > OLD_SECONDS and unused > IN_USE_SECONDS):
                used.parent.rename(data_dir / f"discarded-{used.parent.name}-{now:.0f}")  # atomic, unlike removing it
    for folder in data_dir.glob("discarded-*"):
        with contextlib.suppress(OSError):
            files.remove(folder)
