"""A queued run's position in the step queue, as its status comment shows it."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

from bot.store.commands import Redis
from bot.store.keys import run_key
from stages.framework.engine.checkpoint import Checkpoint
from stages.toolkit.base.formats import Format


class QueuePosition(BaseModel):
    format: Format = 1
    place: int
    at: datetime


@dataclass(frozen=True)
class QueuePositions:
    _redis: Redis

    async def shown(self, run: Checkpoint) -> QueuePosition | None:
        """The position that the run's status should show. None while one of its steps is running."""
        if run.leases():
            return None
        stored = await self._redis.get(run_key(run, "place"))
        return QueuePosition.model_validate_json(stored) if stored else None

    async def update(self, run: Checkpoint, place: int, interval_seconds: float) -> bool:
        """Save the position if it is worth an edit of the status comment, and say whether it is.

        It must have halved or doubled, so a wait from place n costs about log2(n) edits.
        """
        if run.leases():
            return False
        now, shown = datetime.now(UTC), await self.shown(run)
        queued_since = max([run.started_at, *(step.ended_at for step in run.steps.values() if step.ended_at)])
        last_change = shown.at if shown else queued_since
        if now - last_change < timedelta(seconds=interval_seconds):
            return False
        if shown and shown.place / 2 < place < shown.place * 2:
            return False
        await self._redis.set(run_key(run, "place"), QueuePosition(place=place, at=now).model_dump_json())
        return True
