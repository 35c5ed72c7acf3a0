"""Spaces an installation's writes as GitHub asks, across all workers."""

import asyncio
from enum import IntEnum

from bot.github.errors import RateLimited
from bot.store.rate_limits import RateLimits


class WritePriority(IntEnum):
    """Writes get their turn in this order."""

    URGENT = 0  # a reaction: someone is watching for it
    NEEDED = 1
    OPTIONAL = 2  # a later write makes up for it


MS_BETWEEN_WRITES = 1000  # which also keeps below GitHub's 80 a minute
# A write of each priority waits once the last hour holds this many writes.
WRITES_AN_HOUR = {WritePriority.URGENT: 500, WritePriority.NEEDED: 480, WritePriority.OPTIONAL: 360}
CROWDED_SECONDS = 10  # an optional write is postponed by this while other writes are waiting


class Pacer:
    def __init__(self, limits: RateLimits, installation_id: int, gap_ms: int = MS_BETWEEN_WRITES) -> None:
        self._limits, self._installation_id, self._gap_ms = limits, installation_id, gap_ms
        # First come, first served, within a process.
        self._queues = {priority: asyncio.Lock() for priority in WritePriority}

    async def wait_for_turn(self, priority: WritePriority) -> None:
        """Wait until a write may be sent. Raises `RateLimited` if that is far off, so that no job sleeps through it."""
        if priority is WritePriority.OPTIONAL and self._queues[priority].locked():
            raise _postponed(CROWDED_SECONDS)
        async with self._queues[priority]:
            while wait_ms := await self._ask_for_turn(priority):
                if wait_ms < 0:
                    raise _postponed(-wait_ms / 1000)
                await asyncio.sleep(wait_ms / 1000)

    async def _ask_for_turn(self, priority: WritePriority) -> int:
        return await self._limits.take_write_turn(
            self._installation_id,
            int(priority),
            gap_ms=self._gap_ms,
            allowance=WRITES_AN_HOUR[priority],
            postpone_ms=CROWDED_SECONDS * 1000,
        )


def _postponed(seconds: float) -> RateLimited:
    return RateLimited(429, "The write is put off, to keep within GitHub's limits.", seconds)
