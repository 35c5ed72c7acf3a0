"""The timer. It heals state through the same signals and jobs that events use."""

import asyncio
import contextlib
import time

import structlog

from bot.services.service import Service
from bot.store.errors import StoreError
from bot.store.ids import ThreadKey
from bot.store.locks import RENEWAL_SECONDS
from bot.store.timers import Due, TimerEntry
from stages.framework.engine.signals import Lapse, Rejected, Tick
from stages.toolkit.base.formats import NewerFormat

log = structlog.get_logger()

SWEEP_SECONDS = 0.5
BATCH = 200
GRACE_SECONDS = 6 * RENEWAL_SECONDS


async def keep_sweeping(service: Service) -> None:
    """After Redis was away or this machine slept, workers get time to renew their leases before any lapses."""
    in_touch_since = last_sweep = time.time()
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        with contextlib.suppress(StoreError):  # the queue logs an outage
            due = await service.store.timer.take_due(BATCH)
            now = time.time()
            if now - last_sweep > max(service.runs.lease_seconds / 2, 2 * SWEEP_SECONDS):
                in_touch_since = now
            last_sweep = now
            if now - in_touch_since < GRACE_SECONDS:
                due = [chore for chore in due if chore.kind is not Due.LEASE]
            places = await _places(service) if any(chore.kind is Due.STEPS for chore in due) else {}
            for chore in due:
                await _do(service, chore, places)


async def _places(service: Service) -> dict[ThreadKey, int]:
    """Of each run's first step in the line."""
    waiting = await service.store.step_queue.waiting()
    return {turn.thread: place for place, turn in reversed(list(enumerate(waiting, 1)))}


async def _do(service: Service, chore: TimerEntry, places: dict[ThreadKey, int]) -> None:
    try:
        kind, thread = chore.kind, chore.thread
        if kind is Due.LEASE:
            await service.signal(thread, Lapse(chore.step, chore.lease))
        elif kind is Due.DEADLINE:
            await service.signal(thread, Tick())
        elif kind is Due.STEPS:
            await _remind(service, thread, places.get(thread))
        else:
            await service.queue_publish(thread)
    except Rejected:
        await service.store.timer.remove(chore)
    except NewerFormat as error:
        log.error("chore left to a newer Arcus", chore=str(chore), cause=str(error))
    except StoreError:
        raise
    except Exception:  # one run's fault must not stop the timer of all the others
        log.exception("chore failed", chore=str(chore))


async def _remind(service: Service, thread: ThreadKey, place: int | None) -> None:
    """The run has a step that no worker has taken."""
    run = await service.runs.load(thread)
    if run is None:
        await service.store.timer.remove(TimerEntry(Due.STEPS, thread))
        return
    await service.queue_steps(run)
    if place and await service.store.queue_positions.update(run, place, service.settings.status_seconds):
        await service.queue_publish(thread)
