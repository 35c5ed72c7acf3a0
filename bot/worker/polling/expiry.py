"""Deletes runs that ended long ago, and cancels those of repositories that have long been out of reach."""

import time
from dataclasses import dataclass

from bot.base.durations import DAY
from bot.services.dispatcher import Dispatcher
from bot.store.store import Store
from stages.framework.engine.signals import Act, Cancel


@dataclass(frozen=True)
class ExpiryPoll:
    store: Store
    dispatcher: Dispatcher
    keep_days: float

    async def run(self) -> None:
        cutoff = time.time() - self.keep_days * DAY
        for repository_id in await self.store.polls.removed_before(cutoff):
            for thread in await self.store.run_index.live_threads(repository_id):
                act = Act.by_nobody(f"gone-{time.time()}")
                await self.dispatcher.offer(thread, Cancel(act, "the repository stayed out of my reach"))
        await self.store.retention.expire(cutoff)
