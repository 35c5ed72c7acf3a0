"""Forgets runs that ended long ago, and repositories that have long been out of reach."""

import time

from bot.base.durations import DAY
from bot.services.service import Service
from stages.framework.engine.signals import Act, Cancel


async def expire_runs(service: Service) -> None:
    before = time.time() - service.settings.keep_days * DAY
    for repository_id in await service.store.polls.removed_before(before):
        await _give_up(service, repository_id)
    await service.store.retention.expire(before)


async def _give_up(service: Service, repository_id: int) -> None:
    for thread in await service.store.run_index.live_threads(repository_id):
        act = Act.by_nobody(f"gone-{time.time()}")
        await service.offer(thread, Cancel(act, "the repository stayed out of my reach"))
