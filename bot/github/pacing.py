"""Spaces an installation's writes as GitHub asks, across all workers."""

import asyncio
from enum import IntEnum

from bot.github.errors import RateLimited
from bot.store.rate_limits import RateLimits


class Need(IntEnum):
    """In the order in which writes get their turn."""

    URGENT = 0  # a reaction: someone is watching for it
    NEEDED = 1
    OPTIONAL = 2  # a later write makes up for it


MS_BETWEEN_WRITES = 1000  # which also keeps below GitHub's 80 a minute
WRITES_AN_HOUR = {Need.URGENT: 500, Need.NEEDED: 480, Need.OPTIONAL: 360}  # each stops where this many are made
CROWDED_SECONDS = 10


class Pacer:
    def __init__(self, limits: RateLimits, installation_id: int, gap_ms: int = MS_BETWEEN_WRITES) -> None:
        self._limits, self._installation_id, self._gap_ms = limits, installation_id, gap_ms
        self._lines = {need: asyncio.Lock() for need in Need}  # first come, first served, within a process

    async def wait_for_turn(self, need: Need) -> None:
        """Wait until a write may be sent. Raises `RateLimited` if that is far off, so that no job sleeps through it."""
        if need is Need.OPTIONAL and self._lines[need].locked():
            raise _put_off(CROWDED_SECONDS)
        async with self._lines[need]:
            while wait_ms := await self._ask_for_turn(need):
                if wait_ms < 0:
                    raise _put_off(-wait_ms / 1000)
                await asyncio.sleep(wait_ms / 1000)

    async def _ask_for_turn(self, need: Need) -> int:
        return await self._limits.take_write_turn(
            self._installation_id,
            int(need),
            gap_ms=self._gap_ms,
            allowance=WRITES_AN_HOUR[need],
            postpone_ms=CROWDED_SECONDS * 1000,
        )


def _put_off(seconds: float) -> RateLimited:
    return RateLimited(429, "The write is put off, to keep within GitHub's limits.", seconds)
