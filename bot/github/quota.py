"""What GitHub has told one worker of an installation's rate limits, so that all of them heed it."""

from typing import Any, Literal

import httpx
import structlog
from redis.asyncio import Redis

from bot.github.errors import RateLimited, until_reset

log = structlog.get_logger()

Api = Literal["rest", "graphql"]  # each has an hourly quota of its own

LOW_SHARE = 0.2
LONGEST_HOLD_SECONDS = 900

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


class Quota:
    def __init__(self, redis: Redis, installation_id: int) -> None:
        self._redis: Any = redis
        self._installation_id = installation_id

    def _key(self, part: str) -> str:
        return f"arcus:quota:{self._installation_id}:{part}"

    async def refuse_if_held(self, api: Api) -> None:
        """GitHub may ban an App that keeps calling while it is limited."""
        if (left_ms := await self._redis.eval(_HELD_FOR, 2, self._key(f"held:{api}"), self._key("held"))) > 0:
            raise RateLimited(429, "The rate limit is still in force.", left_ms / 1000)

    async def hold(self, api: Api, limit: RateLimited) -> float:
        """Returns for how long. Where GitHub does not say, each limit in a row doubles that."""
        key, seconds = self._key(f"held:{api}" if limit.primary else "held"), limit.retry_after
        if limit.wait_is_stated:
            await self._redis.eval(_HOLD, 1, key, int(seconds * 1000))
        else:
            bounds = int(seconds * 1000), LONGEST_HOLD_SECONDS * 1000
            seconds = await self._redis.eval(_HOLD_LONGER, 2, key, self._key("in a row"), *bounds) / 1000
        log.warning("rate limited", installation=self._installation_id, seconds=round(seconds), cause=limit.message)
        return seconds

    async def note(self, api: Api, headers: httpx.Headers) -> None:
        """An Enterprise Server with its limits off sends no such headers."""
        limit, left = (headers.get(f"x-ratelimit-{name}", "") for name in ("limit", "remaining"))
        if not (limit.isdecimal() and left.isdecimal() and (seconds := until_reset(headers))):
            return
        if int(left) == 0:
            await self._redis.eval(_HOLD, 1, self._key(f"held:{api}"), int(seconds * 1000))
        if api == "rest" and int(left) < LOW_SHARE * int(limit):
            await self._redis.set(self._key("low"), 1, px=int(seconds * 1000))

    async def low_for(self) -> float:
        """The seconds for which what is left of the hour's quota is kept for needed calls. Mostly 0."""
        return float(max(await self._redis.pttl(self._key("low")), 0) / 1000)
