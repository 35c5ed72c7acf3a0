"""The job queues. There are three, called lanes, so that long jobs never hold up short ones. Only this uses arq."""

import asyncio
import contextlib
import sys
import time
import uuid
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Literal, NoReturn

import orjson
import structlog
from arq import ArqRedis, Retry, Worker, func
from arq.constants import in_progress_key_prefix
from redis import exceptions as redis_errors

from bot.base.durations import DAY, HOUR
from bot.store.commands import Redis
from bot.store.connection import connect
from bot.store.ids import ThreadKey
from bot.store.inbox import InboxReader
from bot.store.keys import thread_key
from stages.toolkit.base.formats import FORMAT, NewerFormat, refuse_newer
from stages.toolkit.base.json_object import Json

log = structlog.get_logger()

JobLane = Literal["route", "step", "publish"]
Job = Callable[..., Awaitable[object]]

_TIME_LIMITS: dict[JobLane, float] = {"route": 120, "step": 12 * HOUR, "publish": 1800}
_KEPT_SECONDS = 30 * DAY
_POLL_SECONDS = 2  # only a safety net: `enqueue` wakes the workers
_TIDYING_SECONDS = 3
_HELD_SECONDS = 10  # a job whose worker has not been heard of for this long goes to another
_NEWER_FORMAT_SECONDS = 60  # a job that a newer Arcus queued is postponed by this, until a newer worker takes it
_REDIS_OUTAGES = (
    redis_errors.ConnectionError,
    redis_errors.TimeoutError,
    redis_errors.OutOfMemoryError,
    redis_errors.ReadOnlyError,
)

# KEYS: the note, the queue. ARGV: the new job's id, when it is due, arq's prefix for started jobs.
# The note names the latest job of its kind, and counts only while that job really waits, so no crash leaves it stale.
_NOTE_WAITING = """
local noted = redis.call('GET', KEYS[1])
local due = noted and redis.call('ZSCORE', KEYS[2], noted)
if due and tonumber(due) <= tonumber(ARGV[2]) and redis.call('EXISTS', ARGV[3] .. noted) == 0 then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'EX', 3600)
return 1
"""


class TryLater(Exception):
    """Raised by a job to be run again, with the same arguments."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"try again in {seconds:g} s")
        self.seconds = seconds


class Queue:
    def __init__(self, redis: Redis) -> None:
        self._arq = ArqRedis(redis.connection_pool, orjson.dumps, orjson.loads, expires_extra_ms=_KEPT_SECONDS * 1000)
        self._note_waiting = redis.register_script(_NOTE_WAITING)

    async def enqueue_step(self) -> None:
        """Queue a job that runs whichever step is first in the step queue when a worker has room."""
        await self.enqueue("step", job_id="turn")

    async def enqueue_publish(self, thread: ThreadKey) -> None:
        await self.enqueue("publish", *thread, job_id=thread_key(thread, "publish"))

    async def enqueue(self, lane: JobLane, *args: object, job_id: str | None = None, defer: float = 0) -> None:
        """Queue a job with JSON arguments.

        It is left out if one with the same `job_id` is still waiting and is due no later. One that has started does
        not count, since it may have read its state already, or died.
        """
        queue, defer, job = _queue_name(lane), max(defer, 0), None
        # If Redis stops meanwhile, arq takes that for a clash of ids: it queues nothing, and may not even raise.
        while job is None:
            own_id = uuid.uuid4().hex
            due_ms = (time.time() + defer) * 1000 + 1
            keys = [f"{queue}:waiting:{job_id}", queue]
            if job_id and not await self._note_waiting(keys, [own_id, due_ms, in_progress_key_prefix]):
                return
            with contextlib.suppress(redis_errors.WatchError):
                job = await self._arq.enqueue_job(
                    lane, *args, format=FORMAT, _job_id=own_id, _queue_name=queue, _defer_by=defer
                )
        await self._arq.publish(queue, b"")


async def run_jobs(
    redis_url: str,
    jobs: Mapping[JobLane, Job],
    limits: Mapping[JobLane, int],
    stop: asyncio.Event,
    drain_seconds: float = 0,
) -> None:
    """Run jobs until `stop` is set. Those under way then have `drain_seconds` to end.

    After that, or as soon as this is cancelled, they are cancelled and stay queued for the next worker.
    """
    async with connect(redis_url) as redis, asyncio.TaskGroup() as tasks:
        lanes = [_LaneWorker(redis, lane, job, limits[lane]) for lane, job in jobs.items()]
        taking = [tasks.create_task(_restart_after_outages(loop)) for lane in lanes for loop in lane.loops]
        holding = [tasks.create_task(_restart_after_outages(lane.hold_jobs)) for lane in lanes]
        try:
            await stop.wait()
            await _stop_taking(lanes, taking)
            if under_way := [task for lane in lanes for task in lane.under_way()]:
                log.info("draining", jobs=len(under_way), at_most_seconds=drain_seconds)
                await asyncio.wait(under_way, timeout=drain_seconds)
        finally:
            await _stop_taking(lanes, taking + holding)
            await asyncio.gather(*(lane.cancel_jobs() for lane in lanes))


async def _stop_taking(lanes: list["_LaneWorker"], loops: Sequence[asyncio.Task[Any]]) -> None:
    for lane in lanes:
        lane.stopping = True  # for the jobs that arq has taken and not yet begun
    await cancel_all(loops)


async def cancel_all(tasks: Sequence[asyncio.Task[Any]], awaited: Sequence[asyncio.Task[Any]] = ()) -> None:
    """Cancel `tasks`, and wait for them and for `awaited`.

    They are cancelled repeatedly, since their clean-up may wait for a Redis that is gone.
    """
    awaited = [*tasks, *awaited]
    while not all(task.done() for task in awaited):
        for task in tasks:
            task.cancel()
        await asyncio.wait(awaited, timeout=_TIDYING_SECONDS)


async def _restart_after_outages(loop: Callable[[], Awaitable[None]]) -> NoReturn:
    """Run a loop again whenever Redis fails it, after a pause that grows to five seconds."""
    pause = 0.1
    while True:
        started = time.monotonic()
        try:
            await loop()
        except* redis_errors.RedisError as errors:
            log.warning("waiting for Redis", cause=str(errors.exceptions[0]))
        pause = 0.1 if time.monotonic() - started > 5 else min(pause * 2, 5)
        await asyncio.sleep(pause)


def _queue_name(lane: JobLane) -> str:
    return f"arcus:queue:{lane}"


class _ArqWorker(Worker):
    async def start_jobs(self, job_ids: list[bytes]) -> None:
        """Skip the jobs that run on other workers, in one round trip. arq would spend four on each."""
        job_ids = [job for job in job_ids if job.decode() not in self.job_tasks]
        if not job_ids or self.job_counter >= self.max_jobs:
            return
        held = await self.pool.mget([in_progress_key_prefix + job.decode() for job in job_ids])
        free = [job for job, holder in zip(job_ids, held, strict=True) if not holder]
        # Never interrupted: a job that was locked and then not started would wait for its lock to lapse.
        starting = asyncio.create_task(super().start_jobs(free))
        try:
            await asyncio.shield(starting)
        finally:
            await asyncio.gather(starting, return_exceptions=True)

    async def run_job(self, job_id: str, score: int) -> None:
        """Ignore Redis errors. A job that arq could not fetch or mark as done runs again once its lock lapses."""
        with contextlib.suppress(redis_errors.RedisError):  # the lane's own loop logs an outage
            await super().run_job(job_id, score)


class _LaneWorker:
    """Runs one lane's jobs. The route lane also takes the events in the inbox."""

    def __init__(self, redis: Redis, lane: JobLane, job: Job, limit: int) -> None:
        self._redis, self._job, self._limit = redis, job, limit
        self._lane: JobLane = lane
        self._slots = asyncio.Semaphore(limit)
        self._wake_up = asyncio.Event()
        self._workers: list[Worker] = []
        self._inbox = InboxReader(redis, self._run_event, limit)
        self.loops = [self.run]
        if lane == "route":
            self.loops.append(self._inbox.read)
        self.stopping = False

    async def run(self) -> None:
        """Take jobs for ever. If Redis fails this raises and can be called again; jobs under way go on."""
        # An arq worker that has met a Redis error may have lost count of its jobs, so each call makes a new one.
        worker = _ArqWorker(
            [func(self._run_queued, name=self._lane)],
            queue_name=_queue_name(self._lane),
            redis_pool=ArqRedis(self._redis.connection_pool),
            job_serializer=orjson.dumps,
            job_deserializer=orjson.loads,
            after_job_end=self._on_job_end,
            handle_signals=False,
            max_jobs=self._limit,
            max_tries=sys.maxsize,
            job_timeout=_TIME_LIMITS[self._lane] + 5,
            keep_result=0,
            poll_delay=_POLL_SECONDS,
            queue_read_limit=1000,
        )
        worker.in_progress_timeout_s = _HELD_SECONDS  # arq would lock a job for its whole time limit
        self._workers = [*(old for old in self._workers if _unfinished(old)), worker]
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(worker.async_run())
            tasks.create_task(self._listen())
            await self._start_due_jobs(worker)

    async def hold_jobs(self) -> None:
        """Keep renewing the locks on the jobs under way, so that no other worker takes them."""
        while True:
            await asyncio.sleep(_HELD_SECONDS / 5)
            if jobs := [job for worker in self._workers for job in _unfinished(worker)]:
                async with self._redis.pipeline(transaction=False) as pipe:
                    for job in jobs:
                        pipe.expire(in_progress_key_prefix + job, _HELD_SECONDS)
                    await pipe.execute()
            await self._inbox.renew_claims()

    def under_way(self) -> list[asyncio.Task[Any]]:
        return [*(task for worker in self._workers for task in _unfinished(worker).values()), *self._inbox.under_way()]

    async def cancel_jobs(self) -> None:
        """Cancel the jobs, but not arq's own task around each, which puts it back in the queue."""
        jobs = [job for worker in self._workers for job in worker.job_tasks.values()]
        await cancel_all([*jobs, *self._inbox.under_way()], self.under_way())

    async def _run_event(self, event: Json) -> None:
        if (seconds := await self._attempt(event)) is not None:
            await Queue(self._redis).enqueue(self._lane, event, defer=seconds)

    async def _listen(self) -> None:
        async with self._redis.pubsub() as subscription:
            await subscription.subscribe(_queue_name(self._lane))
            async for _ in subscription.listen():
                self._wake_up.set()

    async def _on_job_end(self, ctx: dict[Any, Any]) -> None:
        self._wake_up.set()

    async def _start_due_jobs(self, worker: Worker) -> None:
        """Start jobs the moment they are due. Polling fast enough for that would keep a core half busy."""
        while True:
            self._wake_up.clear()
            queued = await self._redis.zrange(worker.queue_name, 0, worker.queue_read_limit, withscores=True)
            now = time.time() * 1000
            await worker.start_jobs([job for job, due in queued if due <= now])
            next_due = next(((due - now) / 1000 + 0.001 for _, due in queued if due > now), None)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(next_due):
                    await self._wake_up.wait()

    async def _run_queued(self, ctx: dict[Any, Any], *args: Any, **kwargs: Any) -> None:
        try:
            refuse_newer(kwargs.get("format"))
        except NewerFormat as error:
            log.error("job left to a newer Arcus", lane=self._lane, cause=str(error))
            raise Retry(defer=_NEWER_FORMAT_SECONDS) from None
        if (seconds := await self._attempt(*args)) is not None:
            raise Retry(defer=seconds)

    async def _attempt(self, *args: object) -> float | None:
        """Run the job once. Returns how long to wait, if it is to be run again."""
        time_limit = asyncio.timeout(_TIME_LIMITS[self._lane])
        try:
            async with time_limit, self._slots:
                if self.stopping:
                    return 0
                await self._job(*args)
        except TryLater as later:
            return later.seconds
        except _REDIS_OUTAGES:
            return 1
        except NewerFormat as error:
            log.error("job left to a newer Arcus", lane=self._lane, cause=str(error))
            return _NEWER_FORMAT_SECONDS if self._lane == "route" else None  # the timer brings the others back
        except Exception:  # a job's boundary
            log.exception("job failed", lane=self._lane)
            return 5 if time_limit.expired() else None
        return None


def _unfinished(worker: Worker) -> dict[str, asyncio.Task[Any]]:
    return {job: task for job, task in worker.tasks.items() if not task.done()}
