"""What all workers share of an installation's rate limits on GitHub. `bot.github` has the rules that use it."""

import secrets
from dataclasses import dataclass

from bot.store.commands import Redis

_PRIORITIES = range(3)  # the most urgent first

# KEYS: the last hour's writes by their time, then a flag for each priority that has a write waiting.
# ARGV: the gap, the priority, its allowance, the ms for which an optional write is postponed
# while others wait, a name.
# Returns 0 for a turn, the ms to sleep, or minus the ms by which to postpone the write.
_TAKE_TURN = """
local gap, priority, allowance, hour = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3]), 3600000
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local function made_at(rank) return tonumber(redis.call('ZRANGE', KEYS[1], rank, rank, 'WITHSCORES')[2]) end

redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now - hour)
local blocking = made_at(-allowance)
if blocking then return now - blocking - hour end
local wait = math.min((made_at(-1) or 0) + gap - now, gap)
for ahead = 0, priority - 1 do
  if redis.call('EXISTS', KEYS[2 + ahead]) == 1 then
    if priority == 2 then return -ARGV[4] end
    wait = math.max(wait, 50)
  end
end
if wait > 0 then
  redis.call('SET', KEYS[2 + priority], 1, 'PX', wait + 500)
  return wait
end
redis.call('DEL', KEYS[2 + priority])
redis.call('ZADD', KEYS[1], now, ARGV[5])
redis.call('PEXPIRE', KEYS[1], hour)
return 0
"""
# KEYS: the hold, the count of limits in a row. ARGV: the first wait and the longest, in ms. Returns the wait.
# Calls that were in flight together meet one limit, which counts once.
_HOLD_LONGER = """
local left = redis.call('PTTL', KEYS[1])
if left > 0 then return left end
local wait = math.min(ARGV[1] * 2 ^ (redis.call('INCR', KEYS[2]) - 1), ARGV[2])
redis.call('SET', KEYS[1], 1, 'PX', wait)
redis.call('PEXPIRE', KEYS[2], wait + 2 * ARGV[1])
return wait
"""
_HOLD = "if redis.call('PTTL', KEYS[1]) < tonumber(ARGV[1]) then redis.call('SET', KEYS[1], 1, 'PX', ARGV[1]) end"
_HELD_FOR = "return math.max(redis.call('PTTL', KEYS[1]), redis.call('PTTL', KEYS[2]))"


@dataclass(frozen=True)
class RateLimits:
    """A hold is a time during which no call is made: to one API ("rest" or "graphql"), or with None to either."""

    _redis: Redis

    async def take_write_turn(
        self, installation_id: int, priority: int, *, gap_ms: int, allowance: int, postpone_ms: int
    ) -> int:
        """Ask to write now. Returns 0 for yes, the ms to sleep before asking again, or minus the ms to postpone by."""
        prefix = f"arcus:pacing:{installation_id}"
        keys = [f"{prefix}:writes", *(f"{prefix}:waiting:{each}" for each in _PRIORITIES)]
        arguments = (gap_ms, priority, allowance, postpone_ms, secrets.token_hex(6))
        return int(await self._redis.eval(_TAKE_TURN, len(keys), *keys, *arguments))

    async def held_for(self, installation_id: int, api: str) -> float:
        """The seconds until this API may be called again."""
        keys = _hold_key(installation_id, api), _hold_key(installation_id, None)
        return _seconds(await self._redis.eval(_HELD_FOR, 2, *keys))

    async def hold(self, installation_id: int, api: str | None, seconds: float) -> None:
        """Start a hold, unless a longer one is in force."""
        await self._redis.eval(_HOLD, 1, _hold_key(installation_id, api), _ms(seconds))

    async def hold_with_backoff(self, installation_id: int, api: str | None, first: float, longest: float) -> float:
        """Start a hold that doubles with each one in a row, from `first` to `longest`. Returns its seconds."""
        keys = _hold_key(installation_id, api), _quota_key(installation_id, "in a row")
        return _seconds(await self._redis.eval(_HOLD_LONGER, 2, *keys, _ms(first), _ms(longest)))

    async def mark_quota_low(self, installation_id: int, seconds: float) -> None:
        await self._redis.set(_quota_key(installation_id, "low"), 1, px=_ms(seconds))

    async def quota_low_for(self, installation_id: int) -> float:
        return _seconds(await self._redis.pttl(_quota_key(installation_id, "low")))

    async def postpone_labels(self, installation_id: int, seconds: float) -> None:
        """Note that creating Arcus's labels in the installation's repositories must wait."""
        await self._redis.set(_labels_key(installation_id), 1, px=_ms(seconds))

    async def labels_are_postponed(self, installation_id: int) -> bool:
        return bool(await self._redis.exists(_labels_key(installation_id)))


def _quota_key(installation_id: int, part: str) -> str:
    return f"arcus:quota:{installation_id}:{part}"


def _hold_key(installation_id: int, api: str | None) -> str:
    return _quota_key(installation_id, f"held:{api}" if api else "held")


def _labels_key(installation_id: int) -> str:
    return f"arcus:pacing:{installation_id}:labels"


def _ms(seconds: float) -> int:
    return int(seconds * 1000)


def _seconds(ms: int) -> float:
    """Redis gives a negative time to live for a key that does not exist."""
    return max(ms, 0) / 1000
