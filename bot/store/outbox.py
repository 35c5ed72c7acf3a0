"""The outbox: reactions and replies that are not sent yet. Each is accepted once, however often its event arrives."""

import time
from dataclasses import dataclass

from pydantic import BaseModel

from bot.store.commands import Redis
from bot.store.ids import ThreadKey
from bot.store.keys import thread_key
from bot.store.seen_events import SEEN_SECONDS
from bot.store.timers import RETRY_SECONDS, TIMER, Due, Timer, TimerEntry
from stages.toolkit.base.formats import Format

STRANGERS_ANSWERED = 3  # replies in one thread to people without write access; after that they are ignored

# KEYS: the names accepted, the outbox, the timer.
# ARGV: the item's name, the item, its timer entry, when that is due, how many names are accepted, and for how long.
_ADD = """
if redis.call('SCARD', KEYS[1]) >= tonumber(ARGV[5]) or redis.call('SADD', KEYS[1], ARGV[1]) == 0 then return end
redis.call('EXPIRE', KEYS[1], ARGV[6])
redis.call('RPUSH', KEYS[2], ARGV[2])
redis.call('ZADD', KEYS[3], ARGV[4], ARGV[3])
"""
# KEYS: the outbox, the timer. ARGV: the item, its timer entry.
_REMOVE = """
redis.call('LREM', KEYS[1], 1, ARGV[1])
if redis.call('LLEN', KEYS[1]) == 0 then redis.call('ZREM', KEYS[2], ARGV[2]) end
"""


class OutboxItem(BaseModel):
    """A reply with this text, or else a reaction to a comment."""

    format: Format = 1
    name: str  # an item is accepted only once under each name
    text: str = ""
    react_to: int | None = None


@dataclass(frozen=True)
class Outbox:
    _redis: Redis

    async def add(self, thread: ThreadKey, item: OutboxItem, to_stranger: bool = False) -> None:
        if to_stranger:
            accepted, limit = thread_key(thread, "strangers"), STRANGERS_ANSWERED
        else:
            accepted, limit = thread_key(thread, "answered"), 2**31
        keys = [accepted, thread_key(thread, "outbox"), TIMER]
        entry, due = str(TimerEntry(Due.OUTBOX, thread)), time.time() + RETRY_SECONDS
        await self._redis.eval(_ADD, 3, *keys, item.name, item.model_dump_json(), entry, due, limit, SEEN_SECONDS)

    async def unsent(self, thread: ThreadKey) -> list[OutboxItem]:
        """The thread's items, reactions first."""
        stored = await self._redis.lrange(thread_key(thread, "outbox"), 0, -1)
        return sorted(map(OutboxItem.model_validate_json, stored), key=lambda item: item.react_to is None)

    async def remove(self, thread: ThreadKey, item: OutboxItem) -> None:
        entry = str(TimerEntry(Due.OUTBOX, thread))
        await self._redis.eval(_REMOVE, 2, thread_key(thread, "outbox"), TIMER, item.model_dump_json(), entry)

    async def postpone(self, thread: ThreadKey, seconds: float) -> None:
        await Timer(self._redis).postpone(TimerEntry(Due.OUTBOX, thread), seconds)
