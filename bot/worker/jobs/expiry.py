"""Forgets runs that ended long ago, and repositories that have long been out of reach."""

import time
from datetime import UTC, datetime
from typing import Any

import structlog
from pydantic import ValidationError

from bot.services.service import Service
from bot.store.dashboard_index import RunId, live_threads, phase_key
from bot.store.keys import repository_key
from bot.store.poll_cursors import GONE
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.phase import Phase
from stages.framework.engine.signals import Act, Cancel
from stages.toolkit.base.formats import NewerFormat

log = structlog.get_logger()

DAY = 24 * 3600


async def expire_runs(service: Service) -> None:
    redis: Any = service.redis
    before = time.time() - service.settings.keep_days * DAY
    for repository_id in map(int, await redis.zrangebyscore(GONE, "-inf", before)):
        await _give_up(service, repository_id)
    due = map(RunId.read, await redis.zrangebyscore(phase_key(Phase.ENDED), "-inf", before))
    if expired := [run_id for run_id in due if await _retire(service, run_id, before)]:
        await _delete_records(redis, expired)
        await redis.zrem(phase_key(Phase.ENDED), *map(str, expired))  # last, so that a crash leaves nothing behind


async def _give_up(service: Service, repository_id: int) -> None:
    for thread in await live_threads(service.redis, repository_id):
        act = Act.by_nobody(f"gone-{time.time()}")
        await service.offer(thread, Cancel(act, "the repository stayed out of my reach"))


async def _retire(service: Service, run_id: RunId, ended_before: float) -> bool:
    """Leaves only the remains of a thread's latest attempt. False if the run is still needed."""
    key = run_id.thread.key("checkpoint")

    async def replace(pipe: Any) -> bool:
        run = Checkpoint.model_validate_json(await pipe.get(key))
        if run.attempt != run_id.attempt:
            return True
        parent = await service.runs.load(run_id.thread._replace(number=run.parent)) if run.parent else None
        if not run.ended or (parent and not parent.ended):
            return False
        pipe.multi()
        pipe.set(key, run.remains(datetime.fromtimestamp(ended_before, UTC)).model_dump_json())
        if run.pull_request:
            pipe.hdel(repository_key(run.repository_id, "pulls"), run.pull_request)
        return True

    try:
        return bool(await service.redis.transaction(replace, key, value_from_callable=True))
    except (NewerFormat, ValidationError) as error:  # it must not keep all the others
        log.error("run not expired", run=run_id.thread, cause=str(error))
        return False


async def _delete_records(redis: Any, expired: list[RunId]) -> None:
    """By one scan for all, so that no list of a run's keys has to be kept complete."""
    prefixes = {run_id.thread.key(str(run_id.attempt)).encode() for run_id in expired}
    depth = next(iter(prefixes)).count(b":") + 1
    async for key in redis.scan_iter("arcus:thread:*", count=5000):
        if b":".join(key.split(b":")[:depth]) in prefixes:
            await redis.unlink(key)
