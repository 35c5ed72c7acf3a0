"""Runs: their checkpoints, artifacts and audit logs. A transition and all that follows from it are one atomic write."""

import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import UTC, datetime

from bot.store.commands import Pipeline, Redis, change_atomically
from bot.store.dashboard_index import count_events, index_run
from bot.store.ids import ThreadKey
from bot.store.keys import ALL_THREAD_KEYS, owner_of, repository_key, run_key, thread_key
from bot.store.step_queue import update_step_queue
from bot.store.timers import RETRY_SECONDS, TIMER, Due, Timer, TimerEntry
from stages.framework.artifacts.access import Artifacts
from stages.framework.engine.checkpoint import AuditEntry, Checkpoint, State
from stages.framework.engine.graph import runnable
from stages.framework.engine.manifest import Manifest
from stages.framework.engine.signals import Rejected, Restore, Signal, Why
from stages.framework.engine.transition import Transition, transition


@dataclass(frozen=True)
class Runs:
    _redis: Redis
    _manifest: Manifest
    lease_seconds: float

    async def load(self, thread: ThreadKey) -> Checkpoint | None:
        """The latest run that was started on a thread."""
        return _parse(await self._redis.get(thread_key(thread, "checkpoint")))

    async def load_many(self, threads: list[ThreadKey]) -> list[Checkpoint]:
        """As `load`. Threads that have no run are left out."""
        if not threads:
            return []
        stored = await self._redis.mget([thread_key(thread, "checkpoint") for thread in threads])
        return [Checkpoint.model_validate_json(each) for each in stored if each]

    async def exists(self, thread: ThreadKey) -> bool:
        """Whether the thread has a run, even one that this version cannot read."""
        return bool(await self._redis.exists(thread_key(thread, "checkpoint")))

    async def threads(self) -> AsyncIterator[ThreadKey]:
        """Every thread that has a run. This scans all keys."""
        async for key in self._redis.scan_iter(f"{ALL_THREAD_KEYS}:checkpoint", count=1000):
            if isinstance(owner := owner_of(key), ThreadKey):  # the others are earlier attempts
                yield owner

    async def find(self, thread: ThreadKey) -> Checkpoint | None:
        """The run whose pull request this thread is, or else the run that was started on it."""
        number = await self._redis.hget(repository_key(thread.repository_id, "pulls"), thread.number)
        run = await self.load(thread.sibling(int(number))) if number else None
        # The pull request of an earlier attempt has no say over the one that is under way.
        if run and (run.ended or run.pull_request == thread.number):
            return run
        return await self.load(thread)

    async def any_pull_request(self, repository_id: int) -> bool:
        return bool(await self._redis.exists(repository_key(repository_id, "pulls")))

    async def apply(self, thread: ThreadKey, signal: Signal, attempt: int | None = None) -> Checkpoint:
        """Apply a signal to the thread's run, and store the result. Raises `Rejected`.

        With `attempt`, the signal is rejected if a later attempt has replaced that one.
        """

        async def change(stored: bytes | None, pipe: Pipeline) -> Checkpoint:
            before = _parse(stored)
            if attempt and before and before.attempt != attempt:
                raise Rejected(Why.ENDED)
            result = transition(before, signal, self._manifest, datetime.now(UTC))
            _write_records(pipe, before, result)
            _write_indexes(pipe, before, result)
            _write_timer(pipe, before, result.checkpoint, self.lease_seconds)
            if isinstance(signal, Restore) and signal.run.ended:  # GitHub already shows how it ended
                pipe.zrem(TIMER, str(TimerEntry(Due.PUBLISH, thread)))
            return result.checkpoint

        return await change_atomically(self._redis, thread_key(thread, "checkpoint"), change)

    async def renew_lease(self, thread: ThreadKey, step: str, lease: str) -> bool:
        """Extend a running step's lease. False if the lease has been revoked."""
        return await Timer(self._redis).postpone(TimerEntry(Due.LEASE, thread, step, lease), self.lease_seconds)

    async def publish_later(self, thread: ThreadKey, in_seconds: float = 0) -> None:
        await Timer(self._redis).schedule(TimerEntry(Due.PUBLISH, thread), in_seconds)

    async def mark_published(self, run: Checkpoint, again_in: float | None) -> bool:
        """Take the run's publish off the timer, or postpone it by `again_in`. False if the run has changed since."""
        thread = ThreadKey.of(run)
        entry = str(TimerEntry(Due.PUBLISH, thread))

        async def change(stored: bytes | None, pipe: Pipeline) -> bool:
            current = _parse(stored)
            if not current or current.version != run.version:
                return False
            if again_in:
                pipe.zadd(TIMER, {entry: time.time() + again_in})
            else:
                pipe.zrem(TIMER, entry)
            return True

        return await change_atomically(self._redis, thread_key(thread, "checkpoint"), change)

    async def artifacts(self, run: Checkpoint | None) -> Artifacts:
        if not run or not run.artifacts:
            return Artifacts({})
        stored = await self._redis.hmget(run_key(run, "texts"), list(run.artifacts.values()))
        texts = {}
        for name, text in zip(run.artifacts, stored, strict=True):
            if text is None:
                raise LookupError(f"Redis has lost the text of {name}.")
            texts[name] = text.decode()
        return Artifacts(texts)

    async def audit(self, run: Checkpoint, start: int = 0) -> list[AuditEntry]:
        """The run's audit log, from the entry with this index on."""
        lines = await self._redis.lrange(run_key(run, "audit"), start, -1)
        return [AuditEntry.model_validate_json(line) for line in lines]

    async def record(self, run: Checkpoint, entry: AuditEntry) -> None:
        """Add an entry to the audit log, outside any transition."""
        async with self._redis.pipeline() as pipe:
            count_events(pipe, run, [entry])
            await pipe.rpush(run_key(run, "audit"), audit_line(entry)).execute()


def audit_line(entry: AuditEntry) -> str:
    return entry.model_dump_json(exclude_none=True)


def _parse(stored: bytes | None) -> Checkpoint | None:
    return Checkpoint.model_validate_json(stored) if stored else None


def _write_records(pipe: Pipeline, before: Checkpoint | None, result: Transition) -> None:
    run = result.checkpoint
    if before and before.attempt != run.attempt:
        pipe.set(run_key(before, "checkpoint"), before.model_dump_json())
    pipe.set(thread_key(ThreadKey.of(run), "checkpoint"), run.model_dump_json())
    if result.texts:
        texts = {digest: text.encode(errors="replace") for digest, text in result.texts.items()}
        pipe.hset(run_key(run, "texts"), mapping=texts)
    if result.audit:
        pipe.rpush(run_key(run, "audit"), *map(audit_line, result.audit))


def _write_indexes(pipe: Pipeline, before: Checkpoint | None, result: Transition) -> None:
    run = result.checkpoint
    index_run(pipe, before, run, time.time())
    count_events(pipe, run, result.audit)

    is_indexed = before and (before.attempt, before.pull_request) == (run.attempt, run.pull_request)
    if run.pull_request and not is_indexed:
        pipe.hset(repository_key(run.repository_id, "pulls"), mapping={str(run.pull_request): run.number})

    update_step_queue(pipe, before, run)
    if (before and before.leases()) or run.leases() or not runnable(run):  # its queue position is out of date
        pipe.delete(run_key(run, "place"))


def _write_timer(pipe: Pipeline, before: Checkpoint | None, run: Checkpoint, lease_seconds: float) -> None:
    thread, now = ThreadKey.of(run), time.time()

    def set_due(entry: TimerEntry, at: float | None) -> None:
        if at is None:
            pipe.zrem(TIMER, str(entry))
        else:
            pipe.zadd(TIMER, {str(entry): at})

    leases_before = set(before.leases().items()) if before else set()
    leases = set(run.leases().items())
    for step, lease in leases_before - leases:
        set_due(TimerEntry(Due.LEASE, thread, step, lease), None)
    for step, lease in leases - leases_before:
        set_due(TimerEntry(Due.LEASE, thread, step, lease), now + lease_seconds)

    deadlines = [wait.deadline.timestamp() for wait in run.waits() if wait.deadline and run.state is State.ACTIVE]
    set_due(TimerEntry(Due.DEADLINE, thread), min(deadlines, default=None))
    set_due(TimerEntry(Due.STEPS, thread), now + RETRY_SECONDS if runnable(run) else None)
    set_due(TimerEntry(Due.PUBLISH, thread), now + RETRY_SECONDS)
