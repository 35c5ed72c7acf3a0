"""Jobs, in three lanes so that long work never holds up short. No other module knows arq."""

import asyncio
import contextlib
import sys
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Literal, NoReturn

import orjson
import structlog
from arq import ArqRedis, Retry, Worker, func
from redis import exceptions as redis_errors
from redis.asyncio import Redis

from bot.inbox import InboxReader
from bot.redis_server import connect
from handlers.events import Payload

__all__ = ["Job", "Lane", "Queue", "TryLater", "connect", "work"]

log = structlog.get_logger()

Lane = Literal["route", "step", "publish"]
Job = Callable[..., Awaitable[object]]

_TIME_LIMITS: dict[Lane, float] = {"route": 120, "step": 12 * 3600, "publish": 1800}
_KEPT_SECONDS = 30 * 24 * 3600
_POLL_SECONDS = 2  # only a safety net: `enqueue` rings a bell
_REDIS_OUTAGES = (redis_errors.ConnectionError, redis_errors.TimeoutError, redis_errors.OutOfMemoryError)

# Note that a job with this id is waiting, unless one that is due no later already is.
_NOTE_WAITING = """
local due = redis.call('GET', KEYS[1])
if due and tonumber(due) <= tonumber(ARGV[1]) then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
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

    async def enqueue(self, lane: Lane, *args: object, job_id: str | None = None, defer: float = 0) -> None:
        """Queue a job with JSON arguments.

        It is left out if one with the same `job_id` is still waiting and is due no later. One that has started does
        not count, since it may have read its state already, or died.
        """
        note = job_id and f"{_queue_name(lane)}:waiting:{job_id}"
        # The note lapses, so that a crash between these two writes blocks nothing for long.
        if note and not await self._note_waiting([note], [time.time() + defer, int((max(defer, 0) + 30) * 1000)]):
            return
        await self._arq.enqueue_job(lane, *args, note=note, _queue_name=_queue_name(lane), _defer_by=max(defer, 0))
        await self._arq.publish(_queue_name(lane), b"")


async def work(redis_url: str, jobs: Mapping[Lane, Job], limits: Mapping[Lane, int], stop: asyncio.Event) -> None:
    """Run jobs until `stop` is set. Those under way are then cancelled, and stay queued for the next worker."""
    async with connect(redis_url) as redis, asyncio.TaskGroup() as tasks:
        lanes = {lane: _LaneWorker(redis, lane, job, limits[lane]) for lane, job in jobs.items()}
        loops = [lane.run for lane in lanes.values()]
        if "route" in lanes:
            loops.append(InboxReader(redis, lanes["route"].run_event, limits["route"]).read)
        running = [tasks.create_task(_outlive_redis(loop)) for loop in loops]
        try:
            await stop.wait()
        finally:
            for task in running:
                task.cancel()
            await asyncio.wait(running)
            await asyncio.gather(*(lane.cancel_jobs() for lane in lanes.values()))


async def _outlive_redis(loop: Callable[[], Awaitable[None]]) -> NoReturn:
    pause = 0.1
    while True:
        started = time.monotonic()
        try:
            await loop()
        except* redis_errors.RedisError as errors:
            log.warning("waiting for Redis", cause=str(errors.exceptions[0]))
        pause = 0.1 if time.monotonic() - started > 5 else min(pause * 2, 5)
        await asyncio.sleep(pause)


def _queue_name(lane: Lane) -> str:
    return f"arcus:queue:{lane}"


class _ArqWorker(Worker):
    async def start_jobs(self, job_ids: list[bytes]) -> None:
        """Never interrupted: a job that was locked and then not started would stay locked for its whole time limit."""
        starting = asyncio.create_task(super().start_jobs([j for j in job_ids if j.decode() not in self.job_tasks]))
        try:
            await asyncio.shield(starting)
        finally:
            await asyncio.gather(starting, return_exceptions=True)


class _LaneWorker:
    def __init__(self, redis: Redis, lane: Lane, job: Job, limit: int) -> None:
        self._redis, self._job, self._limit = redis, job, limit
        self._lane: Lane = lane
        self._places = asyncio.Semaphore(limit)
        self._bell = asyncio.Event()
        self._workers: list[Worker] = []
        self._stopping = False

    async def run(self) -> None:
        """Never returns. If Redis fails it raises, and can be called again; jobs under way go on meanwhile."""
        # An arq worker that has met a Redis error may have lost count of its jobs, so each call makes a new one.
        worker = _ArqWorker(
            [func(self._run_queued, name=self._lane)],
            queue_name=_queue_name(self._lane),
            redis_pool=ArqRedis(self._redis.connection_pool),
            job_serializer=orjson.dumps,
            job_deserializer=orjson.loads,
            after_job_end=self._ring,
            handle_signals=False,
            max_jobs=self._limit,
            max_tries=sys.maxsize,
            job_timeout=_TIME_LIMITS[self._lane] + 5,
            keep_result=0,
            poll_delay=_POLL_SECONDS,
            queue_read_limit=1000,
        )
        self._workers = [*(old for old in self._workers if old.job_tasks), worker]
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(worker.async_run())
            tasks.create_task(self._listen())
            await self._answer_bell(worker)

    async def run_event(self, event: Payload) -> None:
        if (seconds := await self._attempt(event)) is not None:
            await Queue(self._redis).enqueue(self._lane, event, defer=seconds)

    async def cancel_jobs(self) -> None:
        self._stopping = True  # for those that arq has taken and not yet begun
        for worker in self._workers:
            for job in worker.job_tasks.values():
                job.cancel()
        await asyncio.gather(*(t for worker in self._workers for t in worker.tasks.values()), return_exceptions=True)

    async def _listen(self) -> None:
        async with self._redis.pubsub() as bell:
            await bell.subscribe(_queue_name(self._lane))
            async for _ in bell.listen():
                self._bell.set()

    async def _ring(self, ctx: dict[Any, Any]) -> None:
        self._bell.set()

    async def _answer_bell(self, worker: Worker) -> None:
        """Start jobs the moment they are due. Polling fast enough for that would keep a core half busy."""
        while True:
            self._bell.clear()
            queued = await self._redis.zrange(worker.queue_name, 0, worker.queue_read_limit, withscores=True)
            now = time.time() * 1000
            await worker.start_jobs([job for job, due in queued if due <= now])
            next_due = next(((due - now) / 1000 + 0.001 for _, due in queued if due > now), None)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(next_due):
                    await self._bell.wait()

    async def _run_queued(self, ctx: dict[Any, Any], *args: Any, **kwargs: Any) -> None:
        if self._stopping:
            raise Retry
        if (seconds := await self._attempt(*args, note=kwargs["note"])) is not None:
            raise Retry(defer=seconds)

    async def _attempt(self, *args: object, note: str | None = None) -> float | None:
        """Run the job once. Returns how long to wait, if it is to be run again."""
        time_limit = asyncio.timeout(_TIME_LIMITS[self._lane])
        try:
            async with time_limit, self._places:
                if note:
                    await self._redis.delete(note)
                await self._job(*args)
        except TryLater as later:
            return later.seconds
        except _REDIS_OUTAGES:
            return 1
        except Exception:  # a job's boundary
            log.exception("job failed", lane=self._lane)
            return 5 if time_limit.expired() else None
        return None
