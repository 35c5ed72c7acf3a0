"""Runs in Redis. A transition and all that follows from it are one atomic write."""

import time
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel
from redis.asyncio import Redis
from redis.asyncio.client import Pipeline

from bot.store.dashboard_index import count_events, list_run
from bot.store.keys import TIMER, ThreadKey, repository_key, run_key
from bot.store.step_queue import write_line
from handlers.events import RepositoryInfo
from stages.framework.artifacts.access import Artifacts
from stages.framework.engine.checkpoint import AuditEntry, Checkpoint, State
from stages.framework.engine.graph import runnable
from stages.framework.engine.manifest import Manifest
from stages.framework.engine.signals import Rejected, Restore, Signal, Why
from stages.framework.engine.transition import Transition, transition
from stages.toolkit.base.formats import Format

NUDGE_SECONDS = 5  # a job that was queued at once and has not done its work by then is queued again


class InstalledRepository(BaseModel):
    """Where a repository is today, and the installation through which Arcus reaches it."""

    format: Format = 1
    installation_id: int
    repository: RepositoryInfo
    require_prefix: bool = False  # so that the commands Arcus suggests are ones that it hears


class Runs:
    def __init__(self, redis: Redis, manifest: Manifest, lease_seconds: float) -> None:
        self._redis: Any = redis  # redis-py types each answer as "awaitable or not"
        self._manifest, self.lease_seconds = manifest, lease_seconds

    async def load(self, thread: ThreadKey) -> Checkpoint | None:
        return _parsed(await self._redis.get(thread.key("checkpoint")))

    async def load_many(self, threads: list[ThreadKey]) -> list[Checkpoint]:
        stored = await self._redis.mget([thread.key("checkpoint") for thread in threads]) if threads else []
        return list(filter(None, map(_parsed, stored)))

    async def threads(self) -> AsyncIterator[ThreadKey]:
        """Every one that has a run. It reads all keys."""
        async for key in self._redis.scan_iter("arcus:thread:*:checkpoint", count=1000):
            if len(parts := key.split(b":")) == 5:  # the others are earlier attempts
                yield ThreadKey(int(parts[2]), int(parts[3]))

    async def find(self, thread: ThreadKey) -> Checkpoint | None:
        """The run on a thread, or the one whose pull request it is."""
        number = await self._redis.hget(repository_key(thread.repository_id, "pulls"), thread.number)
        run = await self.load(thread._replace(number=int(number))) if number else None
        # The pull request of an earlier attempt has no say over the one that is under way.
        return run if run and (run.ended or run.pull_request == thread.number) else await self.load(thread)

    async def any_pull_request(self, repository_id: int) -> bool:
        return bool(await self._redis.exists(repository_key(repository_id, "pulls")))

    async def apply(self, thread: ThreadKey, signal: Signal, attempt: int | None = None) -> Checkpoint:
        """Raises `Rejected`. If another writer comes between, the signal is applied again to what they left."""

        async def change(pipe: Pipeline) -> Checkpoint:
            before = _parsed(await pipe.get(thread.key("checkpoint")))
            if attempt and before and before.attempt != attempt:  # it was meant for one that has been replaced
                raise Rejected(Why.ENDED)
            result = transition(before, signal, self._manifest, datetime.now(UTC))
            pipe.multi()  # type: ignore[no-untyped-call]
            self._write(pipe, thread, before, result)
            if isinstance(signal, Restore) and signal.run.ended:  # GitHub shows all that there is to say
                pipe.zrem(TIMER, thread.chore("publish"))
            return result.checkpoint

        run: Checkpoint = await self._redis.transaction(change, thread.key("checkpoint"), value_from_callable=True)
        return run

    def _write(self, pipe: Any, thread: ThreadKey, before: Checkpoint | None, result: Transition) -> None:
        run, now = result.checkpoint, time.time()
        if before and before.attempt != run.attempt:
            pipe.set(run_key(before, "checkpoint"), before.model_dump_json())
        pipe.set(thread.key("checkpoint"), run.model_dump_json())
        list_run(pipe, before, run, now)
        count_events(pipe, run, result.audit)
        if result.texts:
            pipe.hset(
                run_key(run, "texts"),
                mapping={key: text.encode(errors="replace") for key, text in result.texts.items()},
            )
        if result.audit:
            pipe.rpush(run_key(run, "audit"), *map(audit_line, result.audit))
        if run.pull_request and (
            not before or (before.attempt, before.pull_request) != (run.attempt, run.pull_request)
        ):
            pipe.hset(repository_key(run.repository_id, "pulls"), run.pull_request, run.number)

        write_line(pipe, before, run)
        if (before and before.leases()) or run.leases() or not runnable(run):
            pipe.delete(run_key(run, "place"))

        held_before, held = (set(each.leases().items()) if each else set() for each in (before, run))
        deadlines = [wait.deadline.timestamp() for wait in run.waits() if wait.deadline and run.state is State.ACTIVE]
        chores = {
            **{thread.chore("lease", *lease): None for lease in held_before - held},
            **{thread.chore("lease", *lease): now + self.lease_seconds for lease in held - held_before},
            thread.chore("steps"): now + NUDGE_SECONDS if runnable(run) else None,
            thread.chore("deadline"): min(deadlines, default=None),
            thread.chore("publish"): now + NUDGE_SECONDS,
        }
        for chore, due in chores.items():
            if due is None:
                pipe.zrem(TIMER, chore)
            else:
                pipe.zadd(TIMER, {chore: due})

    async def renew(self, thread: ThreadKey, step: str, lease: str) -> bool:
        """False if the lease has been revoked."""
        lapses = {thread.chore("lease", step, lease): time.time() + self.lease_seconds}
        return bool(await self._redis.zadd(TIMER, lapses, xx=True, ch=True))

    async def owe_publish(self, thread: ThreadKey, in_seconds: float = 0) -> None:
        await self._redis.zadd(TIMER, {thread.chore("publish"): time.time() + in_seconds})

    async def mark_published(self, run: Checkpoint, again_in: float | None) -> bool:
        """False if the run has moved on meanwhile. What is left for later never leaves the timer."""
        thread = ThreadKey.of(run)

        async def attempt(pipe: Pipeline) -> bool:
            current = _parsed(await pipe.get(thread.key("checkpoint")))
            if not current or current.version != run.version:
                return False
            pipe.multi()  # type: ignore[no-untyped-call]
            if again_in:
                pipe.zadd(TIMER, {thread.chore("publish"): time.time() + again_in})
            else:
                pipe.zrem(TIMER, thread.chore("publish"))
            return True

        return bool(await self._redis.transaction(attempt, thread.key("checkpoint"), value_from_callable=True))

    async def artifacts(self, run: Checkpoint | None) -> Artifacts:
        if not run or not run.artifacts:
            return Artifacts({})
        texts = await self._redis.hmget(run_key(run, "texts"), list(run.artifacts.values()))
        return Artifacts({name: text.decode() for name, text in zip(run.artifacts, texts, strict=True)})

    async def audit(self, run: Checkpoint, start: int = 0) -> list[AuditEntry]:
        return [
            AuditEntry.model_validate_json(line) for line in await self._redis.lrange(run_key(run, "audit"), start, -1)
        ]

    async def record(self, run: Checkpoint, entry: AuditEntry) -> None:
        async with self._redis.pipeline() as pipe:
            count_events(pipe, run, [entry])
            await pipe.rpush(run_key(run, "audit"), audit_line(entry)).execute()

    async def home(self, repository_id: int) -> InstalledRepository:
        return InstalledRepository.model_validate_json(await self._redis.get(repository_key(repository_id, "home")))

    async def home_if_known(self, repository_id: int) -> InstalledRepository | None:
        stored = await self._redis.get(repository_key(repository_id, "home"))
        return InstalledRepository.model_validate_json(stored) if stored else None

    async def save_home(self, home: InstalledRepository) -> None:
        await self._redis.set(repository_key(home.repository.id, "home"), home.model_dump_json())


def _parsed(stored: bytes | None) -> Checkpoint | None:
    return Checkpoint.model_validate_json(stored) if stored else None


def audit_line(entry: AuditEntry) -> str:
    return entry.model_dump_json(exclude_none=True)
