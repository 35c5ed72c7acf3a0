"""Spaces an installation's writes as GitHub asks, across all workers."""

import asyncio
import secrets
from enum import IntEnum

from redis.asyncio import Redis

from bot.github.errors import RateLimited


class Need(IntEnum):
    """In the order in which writes get their turn."""

    URGENT = 0  # a reaction: someone is watching for it
    NEEDED = 1
    OPTIONAL = 2  # a later write makes up for it


MS_BETWEEN_WRITES = 1000  # which also keeps below GitHub's 80 a minute
WRITES_AN_HOUR = {Need.URGENT: 500, Need.NEEDED: 480, Need.OPTIONAL: 360}  # each stops where this many are made
CROWDED_SECONDS = 10

# KEYS: the last hour's writes by their time, then a flag for each need that has a write waiting.
# ARGV: the gap, the need, its allowance, the ms for which a crowd puts off an optional write, a name.
# Returns 0 for a turn, the ms to sleep, or minus the ms to stay away.
_TAKE_TURN = """
local gap, need, allowance, hour = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3]), 3600000
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local function made_at(rank) return tonumber(redis.call('ZRANGE', KEYS[1], rank, rank, 'WITHSCORES')[2]) end

redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now - hour)
local blocking = made_at(-allowance)
if blocking then return now - blocking - hour end
local wait = math.min((made_at(-1) or 0) + gap - now, gap)
for ahead = 0, need - 1 do
  if redis.call('EXISTS', KEYS[2 + ahead]) == 1 then
    if need == 2 then return -ARGV[4] end
    wait = math.max(wait, 50)
  end
end
if wait > 0 then
  redis.call('SET', KEYS[2 + need], 1, 'PX', wait + 500)
  return wait
end
redis.call('DEL', KEYS[2 + need])
redis.call('ZADD', KEYS[1], now, ARGV[5])
redis.call('PEXPIRE', KEYS[1], hour)
return 0
"""


class Pacer:
    def __init__(self, redis: Redis, installation_id: int, gap_ms: int = MS_BETWEEN_WRITES) -> None:
        prefix = f"arcus:pacing:{installation_id}"
        self._keys = [f"{prefix}:writes", *(f"{prefix}:waiting:{need}" for need in Need)]
        self._gap_ms = gap_ms
        self._take_turn = redis.register_script(_TAKE_TURN)
        self._lines = {need: asyncio.Lock() for need in Need}  # first come, first served, within a process

    async def wait_for_turn(self, need: Need) -> None:
        """Raises `RateLimited` where the wait would be long, so that no job sleeps through it."""
        if need is Need.OPTIONAL and self._lines[need].locked():
            raise _put_off(CROWDED_SECONDS)
        numbers = (self._gap_ms, int(need), WRITES_AN_HOUR[need], CROWDED_SECONDS * 1000)
        arguments = [*map(str, numbers), secrets.token_hex(6)]
        async with self._lines[need]:
            while wait_ms := await self._take_turn(self._keys, arguments):
                if wait_ms < 0:
                    raise _put_off(-wait_ms / 1000)
                await asyncio.sleep(wait_ms / 1000)


def _put_off(seconds: float) -> RateLimited:
    return RateLimited(429, "The write is put off, to keep within GitHub's limits.", seconds)
