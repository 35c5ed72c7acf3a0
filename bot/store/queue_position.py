"""A queued run's place in the line, as its status comment shows it."""

from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import BaseModel

from bot.store.keys import run_key
from stages.framework.engine.checkpoint import Checkpoint
from stages.toolkit.base.formats import Format


class QueuePosition(BaseModel):
    format: Format = 1
    place: int
    at: datetime


async def note_place(redis: Any, run: Checkpoint, place: int, outage_seconds: float) -> bool:
    """True if it is news. Only halving or doubling is, so a wait from place n costs about log2(n) edits."""
    now, shown = datetime.now(UTC), await _noted(redis, run)
    since = max([run.started_at, *(step.ended_at for step in run.steps.values() if step.ended_at)])
    if run.leases() or now - (shown.at if shown else since) < timedelta(seconds=outage_seconds):
        return False
    if shown and shown.place / 2 < place < shown.place * 2:
        return False
    await redis.set(run_key(run, "place"), QueuePosition(place=place, at=now).model_dump_json())
    return True


async def place_text(redis: Any, run: Checkpoint) -> str:
    shown = None if run.leases() else await _noted(redis, run)
    return f"Queued for a sandbox: number {shown.place} in line at {shown.at:%H:%M} UTC." if shown else ""


async def _noted(redis: Any, run: Checkpoint) -> QueuePosition | None:
    stored = await redis.get(run_key(run, "place"))
    return QueuePosition.model_validate_json(stored) if stored else None
