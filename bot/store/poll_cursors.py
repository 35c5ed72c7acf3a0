"""How far each repository has been read, and when each poll is next due."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import AwareDatetime, BaseModel

from bot.store.keys import repository_key
from bot.store.seen_events import KEPT_SECONDS
from stages.toolkit.base.formats import Format

POLLS = "arcus:polls"  # repositories' ids, and the names of the other polls, scored by when they are due
GONE = "arcus:gone"  # repositories that Arcus no longer serves, scored by since when
INSTALLATIONS, READY, EXPIRY = "installations", "ready", "expiry"

OVERLAP = timedelta(seconds=60)  # a list can lag behind a write

_LISTED_AT = "arcus:listed-at"
_HEARD = "arcus:heard"
_DAY = 24 * 3600


class PollCursor(BaseModel):
    format: Format = 1
    since: AwareDatetime  # what people asked for before this is ignored
    cursor: AwareDatetime | None = None  # the latest change that has been read, by GitHub's clock
    etag: str | None = None
    pulls_etag: str | None = None
    has_labels: bool = False

    def read_from(self, now: datetime) -> datetime:
        """What has been read is read again only while it is remembered as heard, or it would count twice."""
        if self.cursor is None:
            return self.since
        is_forgotten = now - (self.cursor - OVERLAP) > timedelta(seconds=KEPT_SECONDS - _DAY)
        return self.cursor + timedelta(seconds=1) if is_forgotten else self.cursor - OVERLAP


@dataclass(frozen=True)
class PollCursors:
    redis: Any

    async def load(self, repository_id: int) -> PollCursor | None:
        stored = await self.redis.get(repository_key(repository_id, "watch"))
        return PollCursor.model_validate_json(stored) if stored else None

    async def save(self, repository_id: int, watch: PollCursor) -> None:
        await self.redis.set(repository_key(repository_id, "watch"), watch.model_dump_json())

    async def watched(self) -> set[int]:
        return {int(poll) for poll in await self.redis.zrange(POLLS, 0, -1) if poll.isdigit()}

    async def begin(self, repository_id: int, watch: PollCursor) -> bool:
        """True if the repository has come back."""
        await self.save(repository_id, watch)
        async with self.redis.pipeline() as pipe:
            return bool((await pipe.zrem(GONE, repository_id).zadd(POLLS, {repository_id: 0}).execute())[0])

    async def end(self, repository_id: int) -> None:
        async with self.redis.pipeline() as pipe:
            await pipe.zrem(POLLS, repository_id).zadd(GONE, {repository_id: time.time()}).execute()

    async def met(self, repository_id: int) -> datetime:
        """When this Redis first had to do with the repository. That matters only until its first poll."""
        key = repository_key(repository_id, "met")
        await self.redis.set(key, int(time.time()), nx=True, ex=_DAY)
        return datetime.fromtimestamp(int(await self.redis.get(key)), UTC)

    async def hasten(self, poll: str) -> None:
        """If it is under way, it may have read too early, so it runs once more."""
        async with self.redis.pipeline() as pipe:
            await pipe.set(_hastened(poll), 1, ex=_DAY).zadd(POLLS, {poll: 0}).execute()

    async def note_begun(self, poll: str) -> None:
        await self.redis.delete(_hastened(poll))

    async def put_off(self, poll: str, seconds: float) -> None:
        await self.redis.zadd(POLLS, {poll: time.time() + seconds}, xx=True)
        if await self.redis.exists(_hastened(poll)):
            await self.redis.zadd(POLLS, {poll: 0}, xx=True)

    async def put_off_labels(self, installation_id: int, seconds: float) -> None:
        await self.redis.set(_labels_wait(installation_id), 1, px=int(seconds * 1000))

    async def labels_must_wait(self, installation_id: int) -> bool:
        return bool(await self.redis.exists(_labels_wait(installation_id)))

    async def listed_at(self) -> float:
        return float(await self.redis.get(_LISTED_AT) or 0)

    async def note_listed(self, at: float) -> None:
        await self.redis.set(_LISTED_AT, at)

    async def note_webhook(self) -> None:
        await self.redis.set(_HEARD, 1, ex=_DAY)

    async def webhooks_arrive(self) -> bool:
        return bool(await self.redis.exists(_HEARD))


def _hastened(poll: str) -> str:
    return f"{POLLS}:{poll}:hastened"


def _labels_wait(installation_id: int) -> str:
    return f"arcus:pacing:{installation_id}:labels"
