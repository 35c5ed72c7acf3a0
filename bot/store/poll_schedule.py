"""When each poll is next due. A poll is named by its repository's id, or is one of the three global polls."""

import time
from dataclasses import dataclass

from bot.base.durations import DAY
from bot.store.commands import Redis
from bot.store.timers import take_due

POLLS = "arcus:polls"  # the polls' names, scored by when they are due
INSTALLATIONS, READY, EXPIRY = "installations", "ready", "expiry"  # the global polls

_GONE = "arcus:gone"  # repositories that Arcus no longer serves, scored by since when
_LISTED_AT = "arcus:listed-at"
_LAST_WEBHOOK = "arcus:heard"


@dataclass(frozen=True)
class PollSchedule:
    _redis: Redis
    _lease_seconds: float

    async def take_due(self, most: int) -> list[str]:
        """The polls that are due. Each comes again after a lease's time, unless it is rescheduled."""
        await self._redis.zadd(POLLS, dict.fromkeys([EXPIRY, INSTALLATIONS, READY], 0), nx=True)
        return await take_due(self._redis, POLLS, self._lease_seconds, most)

    async def count(self) -> int:
        return await self._redis.zcard(POLLS)

    async def run_soon(self, poll: str) -> None:
        """Make a poll due now. If it is under way it may have read too early, so it runs once more."""
        async with self._redis.pipeline() as pipe:
            await pipe.set(poll_key(poll, "hastened"), 1, ex=DAY).zadd(POLLS, {poll: 0}).execute()

    async def note_started(self, poll: str) -> None:
        await self._redis.delete(poll_key(poll, "hastened"))

    async def reschedule(self, poll: str, in_seconds: float) -> None:
        """Set when a poll that has just run is next due: at once, if `run_soon` was called since it started."""
        await self._redis.zadd(POLLS, {poll: time.time() + in_seconds}, xx=True)
        if await self._redis.exists(poll_key(poll, "hastened")):
            await self._redis.zadd(POLLS, {poll: 0}, xx=True)

    async def repositories(self) -> set[int]:
        """The ids of the repositories that are polled."""
        return {int(poll) for poll in await self._redis.zrange(POLLS, 0, -1) if poll.isdigit()}

    async def add_repository(self, repository_id: int) -> bool:
        """Start polling a repository. True if it had been removed, and has come back."""
        poll = str(repository_id)
        async with self._redis.pipeline() as pipe:
            was_gone, _ = await pipe.zrem(_GONE, poll).zadd(POLLS, {poll: 0}).execute()
        return bool(was_gone)

    async def remove_repository(self, repository_id: int) -> None:
        poll = str(repository_id)
        async with self._redis.pipeline() as pipe:
            await pipe.zrem(POLLS, poll).zadd(_GONE, {poll: time.time()}).execute()

    async def removed_before(self, moment: float) -> list[int]:
        """The repositories that were removed before this time, and have not come back."""
        return [int(member) for member in await self._redis.zrangebyscore(_GONE, "-inf", moment)]

    async def listed_at(self) -> float:
        """When the App's installations were last listed in full. 0 for never."""
        return float(await self._redis.get(_LISTED_AT) or 0)

    async def note_listed(self, at: float) -> None:
        await self._redis.set(_LISTED_AT, at)

    async def note_webhook(self) -> None:
        await self._redis.set(_LAST_WEBHOOK, 1, ex=DAY)

    async def webhooks_arrive(self) -> bool:
        """Whether any webhook has come in the last day."""
        return bool(await self._redis.exists(_LAST_WEBHOOK))


def poll_key(poll: str, part: str) -> str:
    return f"{POLLS}:{poll}:{part}"
