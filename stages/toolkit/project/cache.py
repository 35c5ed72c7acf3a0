"""Results on disk, so that nothing is run twice on one tree, by this process or another."""

import hashlib
import json
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from stages.toolkit.base import files
from stages.toolkit.base.locks import locked

T = TypeVar("T")
KEPT_SECONDS = 30 * 24 * 3600


def cache_key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:32]


class ResultCache(Generic[T]):
    def __init__(self, folder: Path, kind: type[T], lasts: Callable[[T], bool]) -> None:
        """`lasts` says whether a result may be reused. Any other is given only to callers already waiting for it."""
        self.folder = folder
        self.adapter = TypeAdapter(tuple[float, kind])  # type: ignore[valid-type]
        self.lasts = lasts

    def get(self, key: str, asked_at: float | None = None) -> T | None:
        try:
            written_at, result = self.adapter.validate_json((self.folder / f"{key}.json").read_bytes())
        except (FileNotFoundError, ValidationError):
            return None
        return result if self.lasts(result) or (asked_at is not None and written_at >= asked_at) else None

    async def get_or_run(self, key: str, run: Callable[[], Awaitable[T]]) -> T:
        asked_at = time.time()
        async with locked(self.folder / f"{key}.lock"):
            if (known := self.get(key, asked_at)) is not None:
                return known
            result = await run()
            files.write_atomically(self.folder / f"{key}.json", self.adapter.dump_json((time.time(), result)).decode())
        self._prune()
        return result

    def _prune(self) -> None:
        for path in self.folder.iterdir():
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < time.time() - KEPT_SECONDS:
                    path.unlink()
