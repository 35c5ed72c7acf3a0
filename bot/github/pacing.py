"""Spaces an installation's writes as GitHub asks, across all workers."""

import asyncio

from redis.asyncio import Redis

from bot.github.errors import GitHubUnavailable

_MS_BETWEEN_WRITES = 1000

# KEYS: the last write, a waiting urgent write. ARGV: the gap, whether this write is urgent. Returns ms to wait.
_TAKE_TURN = """
local wait = redis.call('PTTL', KEYS[1])
if ARGV[2] == '0' then
  wait = math.max(wait, math.min(redis.call('PTTL', KEYS[2]), 100))
elseif wait >= 0 then
  redis.call('SET', KEYS[2], 1, 'PX', wait + 500)
else
  redis.call('DEL', KEYS[2])
end
if wait >= 0 then return wait + 1 end
redis.call('SET', KEYS[1], 1, 'PX', ARGV[1])
return 0
"""


class Pacer:
    def __init__(self, redis: Redis, installation_id: int) -> None:
        self._redis = redis
        self._prefix = f"arcus:pacing:{installation_id}"
        self._take_turn = redis.register_script(_TAKE_TURN)
        self._lines = {True: asyncio.Lock(), False: asyncio.Lock()}  # first come, first served, within a process

    async def wait_for_turn(self, *, urgent: bool) -> None:
        keys = [f"{self._prefix}:wrote", f"{self._prefix}:urgent"]
        async with self._lines[urgent]:
            while wait_ms := await self._take_turn(keys, [_MS_BETWEEN_WRITES, int(urgent)]):
                await asyncio.sleep(wait_ms / 1000)

    async def hold(self, api: str, seconds: float) -> None:
        """GitHub may ban an App that keeps calling while it is limited."""
        await self._redis.set(f"{self._prefix}:held:{api}", 1, px=max(int(seconds * 1000), 1))

    async def refuse_if_held(self, api: str) -> None:
        if (left_ms := await self._redis.pttl(f"{self._prefix}:held:{api}")) > 0:
            raise GitHubUnavailable(429, "The rate limit is still in force.", left_ms / 1000)
