"""Sends a signal to a run, and queues the jobs that follow from it."""

from contextlib import suppress
from dataclasses import dataclass

from bot.store.ids import ThreadKey
from bot.store.queue import Queue
from bot.store.runs import Runs
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.graph import runnable
from stages.framework.engine.signals import Rejected, Signal


@dataclass(frozen=True)
class Dispatcher:
    runs: Runs
    jobs: Queue

    async def send(self, thread: ThreadKey, signal: Signal, attempt: int | None = None) -> Checkpoint:
        """Raises `Rejected`. If this dies before the jobs are queued, the timer queues them."""
        run = await self.runs.apply(thread, signal, attempt)
        if runnable(run):
            await self.jobs.enqueue_step()
        await self.jobs.enqueue_publish(thread)
        return run

    async def offer(self, thread: ThreadKey, signal: Signal, attempt: int | None = None) -> None:
        """As `send`, for a signal that the run is free to reject."""
        with suppress(Rejected):
            await self.send(thread, signal, attempt)
