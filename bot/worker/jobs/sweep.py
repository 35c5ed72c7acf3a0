"""The timer. It heals state through the same signals and jobs that events use."""

import asyncio
import contextlib
import time
from typing import Any

import structlog
from redis.exceptions import RedisError

from bot.services.service import Service
from bot.store.keys import TIMER, ThreadKey, read_chore
from bot.store.locks import RENEWAL_SECONDS
from bot.store.queue_position import note_place
from bot.store.runs import NUDGE_SECONDS
from bot.store.step_queue import StepQueue
from bot.store.timers import take_due
from stages.framework.engine.signals import Lapse, Rejected, Tick
from stages.toolkit.base.formats import NewerFormat

log = structlog.get_logger()

SWEEP_SECONDS = 0.5
BATCH = 200
GRACE_SECONDS = 6 * RENEWAL_SECONDS


async def keep_sweeping(service: Service) -> None:
    """After Redis was away or this machine slept, workers get time to renew their leases before any lapses."""
    redis: Any = service.redis
    in_touch_since = last_sweep = time.time()
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        with contextlib.suppress(RedisError):  # the queue logs an outage
            due = await take_due(redis, TIMER, NUDGE_SECONDS, BATCH)
            now = time.time()
            if now - last_sweep > max(service.runs.lease_seconds / 2, 2 * SWEEP_SECONDS):
                in_touch_since = now
            last_sweep = now
            if now - in_touch_since < GRACE_SECONDS:
                due = [chore for chore in due if not chore.startswith(b"lease")]
            places = await _places(service) if any(chore.startswith(b"steps") for chore in due) else {}
            for chore in due:
                await _do(service, chore, places)


async def _places(service: Service) -> dict[ThreadKey, int]:
    """Of each run's first step in the line."""
    waiting = await StepQueue(service.redis).waiting()
    return {turn.thread: place for place, turn in reversed(list(enumerate(waiting, 1)))}


async def _do(service: Service, chore: bytes, places: dict[ThreadKey, int]) -> None:
    try:
        kind, thread, details = read_chore(chore)
        if kind == "lease":
            await service.signal(thread, Lapse(details[0], details[1]))
        elif kind == "deadline":
            await service.signal(thread, Tick())
        elif kind == "steps":
            await _remind(service, thread, places.get(thread))
        else:
            await service.queue_publish(thread)
    except Rejected:
        await service.redis.zrem(TIMER, chore)
    except NewerFormat as error:
        log.error("chore left to a newer Arcus", chore=chore.decode(), cause=str(error))
    except RedisError:
        raise
    except Exception:  # one run's fault must not stop the timer of all the others
        log.exception("chore failed", chore=chore.decode())


async def _remind(service: Service, thread: ThreadKey, place: int | None) -> None:
    """The run has a step that no worker has taken."""
    run = await service.runs.load(thread)
    if run is None:
        await service.redis.zrem(TIMER, thread.chore("steps"))
        return
    await service.queue_steps(run)
    if place and await note_place(service.redis, run, place, service.settings.status_seconds):
        await service.queue_publish(thread)
