"""A timer is a sorted set of chores, scored by when they are due."""

import time
from typing import Any

# Taking a chore puts it off, so that one sweeper of many handles it, and another does if that one dies.
_TAKE_DUE = """
local due = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'LIMIT', 0, ARGV[3])
for _, chore in ipairs(due) do redis.call('ZADD', KEYS[1], ARGV[2], chore) end
return due
"""


async def take_due(redis: Any, timer: str, put_off: float, most: int) -> list[bytes]:
    return list(await redis.eval(_TAKE_DUE, 1, timer, time.time(), time.time() + put_off, most))
