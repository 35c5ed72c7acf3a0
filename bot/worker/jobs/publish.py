"""The publish job: sends a thread's outbox, then publishes its run until GitHub shows the latest checkpoint."""

import contextlib
from dataclasses import dataclass
from functools import partial

import structlog

from bot.github.errors import GitHubUnavailable
from bot.publisher.outbox import OutboxSender
from bot.publisher.publish import Publisher
from bot.store.ids import ThreadKey
from bot.store.locks import LockLost, Locks
from bot.store.runs import Runs
from stages.framework.engine.checkpoint import Checkpoint


@dataclass(frozen=True)
class PublishJob:
    runs: Runs
    locks: Locks
    outbox: OutboxSender
    publisher: Publisher

    async def run(self, repository_id: int, number: int) -> None:
        thread = ThreadKey(repository_id, number)
        structlog.contextvars.bind_contextvars(run=f"{repository_id}/{number}")
        await self.outbox.send(thread)
        # Whoever holds the lock checks again after releasing it, so a job that finds it taken has nothing to do.
        with contextlib.suppress(LockLost):
            while True:
                try:
                    run, again_in = await self.locks.publishing(thread, partial(self._publish_latest, thread))
                except GitHubUnavailable as error:
                    await self.runs.publish_later(thread, error.retry_after)
                    return
                if not run or await self.runs.mark_published(run, again_in):
                    return

    async def _publish_latest(self, thread: ThreadKey) -> tuple[Checkpoint | None, float | None]:
        """Returns the checkpoint that was published and, if something was left for later, the seconds until then."""
        run = await self.runs.load(thread)
        if not run or not run.steps:  # an expired run has no steps, and GitHub already shows how it ended
            return run, None
        return run, await self.publisher.publish(run)
