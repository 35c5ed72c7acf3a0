"""The timer: all that runs have coming up, in one sorted set that is scored by when each entry is due."""

import time
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import structlog

from bot.store.commands import Redis
from bot.store.ids import ThreadKey

log = structlog.get_logger()

TIMER = "arcus:timer"
RETRY_SECONDS = 5  # work that was queued at once, and is not done after this long, is queued again

# Taking an entry postpones it, so that only one worker handles it, and another does if that one dies.
_TAKE_DUE = """
local due = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'LIMIT', 0, ARGV[3])
for _, entry in ipairs(due) do redis.call('ZADD', KEYS[1], ARGV[2], entry) end
return due
"""


class Due(StrEnum):
    STEPS = "steps"  # a step can run, and no worker has taken it
    PUBLISH = "publish"  # GitHub does not show the run's latest state
    OUTBOX = "outbox"  # a reply or a reaction is not sent
    DEADLINE = "deadline"  # a wait runs out
    LEASE = "lease"  # a step's worker has not renewed its lease


@dataclass(frozen=True)
class TimerEntry:
    kind: Due
    thread: ThreadKey
    step: str = ""  # this and `lease` only for `Due.LEASE`
    lease: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        kind, repository_id, number, *step_and_lease = text.split(" ")
        return cls(Due(kind), ThreadKey(int(repository_id), int(number)), *step_and_lease)

    def __str__(self) -> str:
        return f"{self.kind} {self.thread.repository_id} {self.thread.number} {self.step} {self.lease}".rstrip()


@dataclass(frozen=True)
class Timer:
    _redis: Redis

    async def take_due(self, most: int) -> list[TimerEntry]:
        """The entries that are due. Each comes again in `RETRY_SECONDS` unless it is dealt with."""
        entries = []
        for text in await take_due(self._redis, TIMER, RETRY_SECONDS, most):
            try:
                entries.append(TimerEntry.parse(text))
            except (ValueError, TypeError):  # one entry must not stop the timer of every run
                log.error("timer entry not understood", entry=text)
        return entries

    async def schedule(self, entry: TimerEntry, in_seconds: float = 0) -> None:
        await self._redis.zadd(TIMER, {str(entry): time.time() + in_seconds})

    async def postpone(self, entry: TimerEntry, seconds: float) -> bool:
        """Make an entry due that many seconds from now. False if it is no longer on the timer."""
        return bool(await self._redis.zadd(TIMER, {str(entry): time.time() + seconds}, xx=True, ch=True))

    async def remove(self, entry: TimerEntry) -> None:
        await self._redis.zrem(TIMER, str(entry))


async def take_due(redis: Redis, key: str, postpone_seconds: float, most: int) -> list[str]:
    """The due members of a sorted set that is scored by time. They are postponed, not removed."""
    now = time.time()
    members: list[bytes] = await redis.eval(_TAKE_DUE, 1, key, now, now + postpone_seconds, most)
    return [member.decode() for member in members]
