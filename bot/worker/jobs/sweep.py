"""Acts on the timer's due entries. This finishes what a crash left undone, by the signals and jobs that events use."""

import asyncio
import contextlib
import time
from dataclasses import dataclass

import structlog

from bot.services.dispatcher import Dispatcher
from bot.store.errors import StoreError
from bot.store.ids import ThreadKey
from bot.store.locks import RENEWAL_SECONDS
from bot.store.store import Store
from bot.store.timers import Due, TimerEntry
from stages.framework.engine.graph import runnable
from stages.framework.engine.signals import Lapse, Rejected, Tick
from stages.toolkit.base.formats import NewerFormat

log = structlog.get_logger()

SWEEP_SECONDS = 0.5
BATCH = 200
GRACE_SECONDS = 6 * RENEWAL_SECONDS  # after a gap in the sweeps, workers get this long to renew their leases


@dataclass(frozen=True)
class Sweeper:
    store: Store
    dispatcher: Dispatcher
    status_seconds: float  # the least time between two edits of a status comment

    async def keep_sweeping(self) -> None:
        longest_gap = max(self.store.runs.lease_seconds / 2, 2 * SWEEP_SECONDS)
        steady_since = last_sweep = time.time()
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            with contextlib.suppress(StoreError):  # the queue logs an outage
                due = await self.store.timer.take_due(BATCH)
                now = time.time()
                if now - last_sweep > longest_gap:  # Redis was away, or this machine slept
                    steady_since = now
                last_sweep = now
                if now - steady_since < GRACE_SECONDS:
                    due = [entry for entry in due if entry.kind is not Due.LEASE]
                await self._handle_all(due)

    async def _handle_all(self, due: list[TimerEntry]) -> None:
        positions: dict[ThreadKey, int] = {}  # of each run's first step in the step queue
        if any(entry.kind is Due.STEPS for entry in due):
            for position, queued in enumerate(await self.store.step_queue.waiting(), 1):
                positions.setdefault(queued.thread, position)
        for entry in due:
            try:
                await self._handle(entry, positions.get(entry.thread))
            except Rejected:
                await self.store.timer.remove(entry)
            except NewerFormat as error:
                log.error("timer entry left to a newer Arcus", entry=str(entry), cause=str(error))
            except StoreError:
                raise
            except Exception:  # one run's fault must not stop the timer of all the others
                log.exception("timer entry failed", entry=str(entry))

    async def _handle(self, entry: TimerEntry, position: int | None) -> None:
        match entry.kind:
            case Due.LEASE:
                await self.dispatcher.send(entry.thread, Lapse(entry.step, entry.lease))
            case Due.DEADLINE:
                await self.dispatcher.send(entry.thread, Tick())
            case Due.STEPS:
                await self._requeue_steps(entry, position)
            case Due.PUBLISH | Due.OUTBOX:
                await self.store.jobs.enqueue_publish(entry.thread)

    async def _requeue_steps(self, entry: TimerEntry, position: int | None) -> None:
        """Queue a job for a step that no worker has taken, and keep the run's queue position up to date."""
        run = await self.store.runs.load(entry.thread)
        if run is None:
            await self.store.timer.remove(entry)
            return
        if runnable(run):
            await self.store.jobs.enqueue_step()
        if position and await self.store.queue_positions.update(run, position, self.status_seconds):
            await self.store.jobs.enqueue_publish(entry.thread)
