"""Deletes the records of runs that ended long ago."""

from dataclasses import dataclass
from datetime import UTC, datetime

import structlog
from pydantic import ValidationError

from bot.store.commands import Pipeline, Redis, change_atomically
from bot.store.dashboard_index import phase_key
from bot.store.ids import RunId, ThreadKey
from bot.store.keys import ALL_THREAD_KEYS, owner_of, repository_key, thread_key
from bot.store.runs import Runs
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.phase import Phase
from stages.toolkit.base.formats import NewerFormat

log = structlog.get_logger()


@dataclass(frozen=True)
class Retention:
    """An expired run leaves only its remains: a small checkpoint, which keeps an old event from starting it again."""

    _redis: Redis
    _runs: Runs

    async def expire(self, ended_before: float) -> None:
        index = phase_key(Phase.ENDED)
        old = map(RunId.parse, await self._redis.zrangebyscore(index, "-inf", ended_before))
        expired = {run_id for run_id in old if await self._reduce_to_remains(run_id, ended_before)}
        if not expired:
            return
        # One scan serves them all, and no list of a run's keys has to be kept complete.
        async for key in self._redis.scan_iter(ALL_THREAD_KEYS, count=5000):
            if owner_of(key) in expired:
                await self._redis.unlink(key)
        await self._redis.zrem(index, *map(str, expired))  # last, so that a crash leaves nothing behind

    async def save_remains(self, run: Checkpoint, as_of: datetime) -> None:
        """Store the remains of a run that is too old to restore, unless its thread has a run."""
        key = thread_key(ThreadKey.of(run), "checkpoint")
        await self._redis.set(key, run.remains(as_of).model_dump_json(), nx=True)

    async def _reduce_to_remains(self, run_id: RunId, ended_before: float) -> bool:
        """Replace the checkpoint with its remains, if it is the thread's latest. False if the run is still needed."""
        key = thread_key(run_id.thread, "checkpoint")

        async def change(stored: bytes | None, pipe: Pipeline) -> bool:
            run = Checkpoint.model_validate_json(stored or b"")
            if run.attempt != run_id.attempt:
                return True
            parent = await self._runs.load(run_id.thread.sibling(run.parent)) if run.parent else None
            if not run.ended or (parent and not parent.ended):
                return False
            pipe.set(key, run.remains(datetime.fromtimestamp(ended_before, UTC)).model_dump_json())
            if run.pull_request:
                pipe.hdel(repository_key(run.repository_id, "pulls"), run.pull_request)
            return True

        try:
            return await change_atomically(self._redis, key, change)
        except (NewerFormat, ValidationError) as error:  # one unreadable run must not keep all the others
            log.error("run not expired", run=run_id.thread, cause=str(error))
            return False
