"""How far the polls have read each repository."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from pydantic import AwareDatetime, BaseModel

from bot.base.durations import DAY
from bot.store.commands import Redis
from bot.store.keys import repository_key, run_key
from bot.store.seen_events import SEEN_SECONDS
from stages.framework.engine.checkpoint import Checkpoint
from stages.toolkit.base.formats import Format

OVERLAP = timedelta(seconds=60)  # GitHub's lists can lag behind a write

CheckList = Literal["check-runs", "status"]  # GitHub's two lists of a commit's checks


class PollCursor(BaseModel):
    format: Format = 1
    since: AwareDatetime  # what people asked for before this is ignored
    cursor: AwareDatetime | None = None  # the latest change that has been read, by GitHub's clock
    etag: str | None = None  # of the list of issues
    pulls_etag: str | None = None
    has_labels: bool = False  # Arcus has created its labels in the repository

    def read_from(self, now: datetime) -> datetime:
        """Where the next poll starts: a little before the cursor, as long as those events are remembered as seen."""
        if self.cursor is None:
            return self.since
        start = self.cursor - OVERLAP
        if now - start > timedelta(seconds=SEEN_SECONDS - DAY):  # they would count twice
            return self.cursor + timedelta(seconds=1)
        return start


@dataclass(frozen=True)
class PollCursors:
    _redis: Redis

    async def load(self, repository_id: int) -> PollCursor | None:
        stored = await self._redis.get(repository_key(repository_id, "watch"))
        return PollCursor.model_validate_json(stored) if stored else None

    async def save(self, repository_id: int, cursor: PollCursor) -> None:
        await self._redis.set(repository_key(repository_id, "watch"), cursor.model_dump_json())

    async def first_contact(self, repository_id: int) -> datetime:
        """When this was first called for the repository. It matters only until the first poll, and is kept a day."""
        key, now = repository_key(repository_id, "met"), int(time.time())
        await self._redis.set(key, now, nx=True, ex=DAY)
        return datetime.fromtimestamp(int(await self._redis.get(key) or now), UTC)

    async def branch_etag(self, repository_id: int, branch: str) -> str | None:
        """The ETag of the latest commit on a branch that ready pull requests target."""
        stored = await self._redis.hget(repository_key(repository_id, "bases"), branch)
        return stored.decode() if stored else None

    async def save_branch_etag(self, repository_id: int, branch: str, etag: str | None) -> None:
        await self._redis.hset(repository_key(repository_id, "bases"), branch, etag or "")

    async def checks_etag(self, run: Checkpoint, checks: CheckList) -> str | None:
        stored = await self._redis.hget(run_key(run, "etags"), checks)
        return stored.decode() if stored else None

    async def save_checks_etag(self, run: Checkpoint, checks: CheckList, etag: str | None) -> None:
        await self._redis.hset(run_key(run, "etags"), checks, etag or "")
