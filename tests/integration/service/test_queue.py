import asyncio
import sys
from contextlib import asynccontextmanager

import orjson
import psutil
from arq import ArqRedis
from arq.jobs import JobStatus
from redis.exceptions import RedisError

from bot.store.inbox import STREAM, InboxWriter
from bot.store.queue import Queue, TryLater, run_jobs
from tests.support.payloads import commented
from tests.support.service import has_ended, until


@asynccontextmanager
async def working(redis_url, limit=2, **jobs):
    stop = asyncio.Event()
    worker = asyncio.create_task(run_jobs(redis_url, jobs, dict.fromkeys(jobs, limit), stop))
    try:
        yield
    finally:
        stop.set()
        await worker


class Calls(list):
    """A job that records its arguments, raises what it is given in turn, and ends only while `free` is set."""

    def __init__(self, *errors, free=True):
        self.errors = list(errors)
        self.free = asyncio.Event()
        if free:
            self.free.set()

    async def __call__(self, *args):
        self.append(args)
        await self.free.wait()
        if self.errors:
            raise self.errors.pop(0)


async def test_a_full_lane_holds_up_only_itself(redis, redis_url):
    steps, publishes = Calls(free=False), Calls()
    async with working(redis_url, step=steps, publish=publishes):
        for number in range(3):
            await Queue(redis).enqueue("step", number)
        await until(lambda: len(steps) == 2)
        await Queue(redis).enqueue("publish", "run", {"a": [1]})
        await until(lambda: publishes)
        assert (len(steps), publishes) == (2, [("run", {"a": [1]})])

        steps.free.set()
        await until(lambda: len(steps) == 3)


async def test_an_id_merges_waiting_jobs_but_never_loses_one_to_a_started_or_later_job(redis, redis_url):
    queue, calls = Queue(redis), Calls(free=False)
    await queue.enqueue("publish", "in an hour", job_id="run", defer=3600)
    await queue.enqueue("publish", "now", job_id="run")
    await queue.enqueue("publish", "merged", job_id="run")
    async with working(redis_url, limit=5, publish=calls):
        await until(lambda: calls)
        await queue.enqueue("publish", "while it runs", job_id="run")
        await until(lambda: len(calls) == 2)

    assert calls == [("now",), ("while it runs",)]


async def test_try_later_runs_a_job_again_and_a_fault_does_not(redis, redis_url):
    steps, routes = Calls(TryLater(0.05), TryLater(0), ValueError()), Calls(TryLater(0.05))
    async with working(redis_url, step=steps, route=routes):
        await InboxWriter(redis).add("1", commented())
        await Queue(redis).enqueue("step", "first")
        await until(lambda: len(steps) == 3 and len(routes) == 2)
        await Queue(redis).enqueue("step", "second", defer=0.2)
        await until(lambda: len(steps) == 4)

    assert steps == [("first",)] * 3 + [("second",)]
    assert routes == [(commented(),)] * 2
    assert await redis.xlen(STREAM) == 0


async def test_events_about_one_issue_wait_for_each_other_and_others_do_not(redis, redis_url):
    events, routes = [commented("first"), commented("second"), commented("other", number=4)], Calls(free=False)
    for delivery, event in enumerate(events):
        await InboxWriter(redis).add(str(delivery), event)
    async with working(redis_url, limit=5, route=routes):
        await until(lambda: len(routes) == 2)
        routes.free.set()
        await until(lambda: len(routes) == 3)

    assert [event["comment"]["body"] for (event,) in routes] == ["first", "other", "second"]


async def test_a_job_that_a_stop_interrupts_goes_to_the_next_worker(redis, redis_url):
    first, second = Calls(free=False), Calls()
    await Queue(redis).enqueue("step", 1)
    async with working(redis_url, step=first):
        await until(lambda: first)
    async with working(redis_url, step=second):
        assert await until(lambda: second) == [(1,)]


async def test_no_job_is_stranded_whenever_a_stop_comes(redis, redis_url):
    interrupted, last = Calls(free=False), Calls()
    for number in range(30):
        await Queue(redis).enqueue("step", number)
        async with working(redis_url, limit=30, step=interrupted):
            await asyncio.sleep(number / 4000)
    async with working(redis_url, step=last):
        await until(lambda: len(last) == 30)

    assert sorted(last) == [(number,) for number in range(30)]


async def test_a_stop_lets_jobs_end_and_takes_no_more_and_a_cancel_does_not_wait(redis, redis_url):
    steps, routes, stop = Calls(free=False), Calls(free=False), asyncio.Event()
    worker = asyncio.create_task(
        run_jobs(redis_url, {"step": steps, "route": routes}, {"step": 1, "route": 1}, stop, 3600)
    )
    await InboxWriter(redis).add("1", commented())
    for number in (1, 2):
        await Queue(redis).enqueue("step", number)
    await until(lambda: steps and routes)

    stop.set()
    await asyncio.sleep(0)
    routes.free.set()
    await until(lambda: is_empty(redis))
    assert not worker.done()
    worker.cancel()
    await asyncio.wait([worker])

    later = Calls()
    async with working(redis_url, step=later):
        await until(lambda: len(later) == 2)
    assert len(steps) == 1


async def is_empty(redis):
    return not await redis.xlen(STREAM)


STUCK_WORKER = """
import asyncio, sys
from bot.store.queue import run_jobs
async def job(*_):
    print("working", flush=True)
    await asyncio.Event().wait()
asyncio.run(run_jobs(sys.argv[1], {"route": job, "publish": job}, {"route": 2, "publish": 1}, asyncio.Event()))
"""


async def test_events_and_jobs_outlive_a_worker_that_is_killed_while_it_has_them(redis, redis_url):
    await InboxWriter(redis).add("1", commented())
    await Queue(redis).enqueue("route", "tried before")
    await Queue(redis).enqueue("publish", "run", job_id="run")
    stuck = await asyncio.create_subprocess_exec(
        sys.executable, "-c", STUCK_WORKER, redis_url, stdout=asyncio.subprocess.PIPE
    )
    assert [await stuck.stdout.readline() for _ in range(3)] == [b"working\n"] * 3
    stuck.kill()
    await stuck.wait()

    routes, publishes = Calls(), Calls()
    async with working(redis_url, route=routes, publish=publishes):
        await until(lambda: len(routes) == 2 and publishes)
    assert (commented(),) in routes and ("tried before",) in routes and publishes == [("run",)]


async def test_what_a_newer_arcus_queued_is_left_for_a_newer_worker(redis, redis_url):
    entry = await redis.xadd(STREAM, {"format": 2, "event": "in another form"})
    newer = ArqRedis(redis.connection_pool, orjson.dumps, orjson.loads)
    job = await newer.enqueue_job("route", "newer", format=2, _queue_name="arcus:queue:route")
    await InboxWriter(redis).add("1", commented())

    async def is_put_off():
        return await job.status() is JobStatus.deferred

    routes = Calls()
    async with working(redis_url, route=routes):
        await until(lambda: routes)
        await until(is_put_off)

    assert routes == [(commented(),)]
    assert await redis.xrange(STREAM, entry, entry)


async def test_a_busy_worker_outlives_a_redis_crash(redis, redis_url):
    async def is_back():
        try:
            return await redis.ping()
        except RedisError:
            return False

    steps, routes = Calls(free=False), Calls()
    async with working(redis_url, step=steps, route=routes):
        await Queue(redis).enqueue("step", "before")
        await until(lambda: steps)
        server = psutil.Process((await redis.info())["process_id"])
        server.kill()
        await until(lambda: has_ended(server))
        await until(is_back)
        await Queue(redis).enqueue("step", "after")
        await InboxWriter(redis).add("1", commented())
        await until(lambda: len(steps) == 2 and routes)

    assert steps == [("before",), ("after",)]
