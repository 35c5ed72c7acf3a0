"""Reactions and replies that a thread is owed. Each is accepted once, however often its cause arrives."""

import time
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from bot.store.keys import TIMER, ThreadKey
from bot.store.runs import NUDGE_SECONDS
from bot.store.seen_events import KEPT_SECONDS
from stages.toolkit.base.formats import Format

STRANGERS_ANSWERED = 3  # in one thread; after that they are ignored

_POST = """
if redis.call('SCARD', KEYS[1]) >= tonumber(ARGV[5]) or redis.call('SADD', KEYS[1], ARGV[1]) == 0 then return end
redis.call('EXPIRE', KEYS[1], ARGV[6])
redis.call('RPUSH', KEYS[2], ARGV[2])
redis.call('ZADD', KEYS[3], ARGV[4], ARGV[3])
"""
_TAKE_OFF = """
redis.call('LREM', KEYS[1], 1, ARGV[1])
if redis.call('LLEN', KEYS[1]) == 0 then redis.call('ZREM', KEYS[2], ARGV[2]) end
"""


class OutboxItem(BaseModel):
    format: Format = 1
    name: str
    text: str = ""
    react_to: int | None = None


@dataclass(frozen=True)
class Outbox:
    redis: Any
    thread: ThreadKey

    async def post(self, letter: OutboxItem, to_stranger: bool = False) -> None:
        accepted, limit = ("strangers", STRANGERS_ANSWERED) if to_stranger else ("answered", 2**31)
        keys = [self.thread.key(accepted), self.thread.key("outbox"), TIMER]
        due = time.time() + NUDGE_SECONDS
        values = [letter.name, letter.model_dump_json(), self.thread.chore("outbox"), due, limit, KEPT_SECONDS]
        await self.redis.eval(_POST, 3, *keys, *values)

    async def letters(self) -> list[OutboxItem]:
        """Reactions first."""
        letters = map(OutboxItem.model_validate_json, await self.redis.lrange(self.thread.key("outbox"), 0, -1))
        return sorted(letters, key=lambda letter: letter.react_to is None)

    async def take_off(self, letter: OutboxItem) -> None:
        await self.redis.eval(
            _TAKE_OFF, 2, self.thread.key("outbox"), TIMER, letter.model_dump_json(), self.thread.chore("outbox")
        )
