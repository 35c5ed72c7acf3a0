"""The service of the chaos benchmark, as real processes that share a Redis and no disk, and the ways to kill them."""

import asyncio
import contextlib
import itertools
import re
import signal
import sys
import time

import psutil

from bot.base.process.supervised import SupervisedProcess
from bot.demo.command import running_service
from bot.store.connection import connect_patiently
from bot.store.inbox import STREAM
from bot.store.timers import TIMER

WORKER = [sys.executable, "-P", "-m", "bot", "worker"]


class Fleet:
    """Some `arcus serve`, each with its own worker, and one `arcus worker`."""

    def __init__(self, testbed, **settings):
        self.testbed, self.settings = testbed, settings
        self.urls, self.kills, self.outages = [], [], []
        self.takeovers = []  # the kind of job, when its worker was killed, and when it was free again
        self._publishers = {}
        self._disks = itertools.count(1)
        self._parts, self._watching = contextlib.AsyncExitStack(), set()
        self._lone = contextlib.AsyncExitStack()

    @contextlib.asynccontextmanager
    async def running(self, servers):
        async with self._parts as parts:
            self.redis = await parts.enter_async_context(connect_patiently(self.testbed.redis_url))
            for _ in range(servers):
                self.urls.append(await parts.enter_async_context(running_service(*self._on_a_new_disk())))
            await parts.enter_async_context(self._lone)
            await self._start_lone_worker()
            try:
                yield self
            finally:
                for task in self._watching:
                    task.cancel()

    def _on_a_new_disk(self):
        disk = self.testbed.folder / f"disk-{next(self._disks)}"
        return self.testbed.environment(data_dir=disk, **self.settings), disk.with_suffix(".log")

    async def _start_lone_worker(self):
        environment, log = self._on_a_new_disk()
        output = self._lone.enter_context(log.open("wb"))
        await self._lone.enter_async_context(
            SupervisedProcess("worker", WORKER, env=environment, output=output, drain_seconds=300)
        )

    def _workers(self):
        found = []
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                # A child that has not yet become git or a sandbox looks like its parent.
                is_worker = process.cmdline() == WORKER and process.parent().cmdline() != WORKER
                if is_worker and process.environ()["ARCUS_REDIS_URL"] == self.testbed.redis_url:
                    found.append(process)
        return found

    async def kill_worker(self, random):
        """Kill a worker. A server's worker comes back on its disk, and the lone one on an empty disk."""
        if not (workers := self._workers()):
            return
        victim = random.choice(workers)
        is_lone = victim.parent() == psutil.Process()
        victim.send_signal(signal.SIGKILL)
        self.kills.append(killed := time.time())
        self._watching.add(asyncio.create_task(self._time_takeovers(killed)))
        if is_lone:
            await self.replace_lone_worker(random)

    async def replace_lone_worker(self, _):
        """Replace the separate worker by SIGTERM, as a deployment does."""
        await self._lone.aclose()
        await self._start_lone_worker()

    async def kill_redis(self, _):
        server = psutil.Process((await self.redis.info())["process_id"])
        server.kill()
        began = time.time()
        await asyncio.sleep(0.1)
        await self.redis.ping()
        self.outages.append((began, time.time()))

    async def _time_takeovers(self, killed):
        """What nobody renews in the three seconds after a kill was the dead worker's. Each is timed until it moves."""
        await asyncio.sleep(0.5)
        before = await self._holds()
        await asyncio.sleep(3)
        orphans = {hold for hold, renewal in (await self._holds()).items() if _near(before.get(hold), renewal)}
        while orphans:
            await asyncio.sleep(0.25)
            for hold in orphans - (await self._holds()).keys():
                self.takeovers.append((hold[0], killed, time.time()))
                orphans.remove(hold)

    async def _holds(self):
        """Each hold on a job, with a time that moves on whenever its holder renews it."""
        redis, holds = self.redis, {}
        for chore, due in await redis.zrange(TIMER, 0, -1, withscores=True):
            if chore.startswith(b"lease"):
                holds["step", chore] = due
            elif chore.startswith(b"publish"):
                lock = b"arcus:thread:%s:%s:publisher" % tuple(chore.split()[1:])
                if token := await redis.get(lock):
                    self._publishers[chore] = token
                    holds["publish", chore, token] = time.time() + await redis.pttl(lock) / 1000
                elif chore in self._publishers:  # the lock has lapsed, and nobody has taken it yet
                    holds["publish", chore, self._publishers[chore]] = None
        for event in await redis.xpending_range(STREAM, "routers", "-", "+", 1000):
            holds["route", event["message_id"], event["consumer"]] = time.time() - event["time_since_delivered"] / 1000
        return holds

    def logged_faults(self):
        """The errors in the logs. The timer retries a job that crashed, so it would otherwise go unseen."""
        lines = (line for log in self.testbed.folder.glob("*.log") for line in log.read_text().splitlines())
        return [line for line in lines if re.search(r'"event": ?"(job|step|chore|poll) failed"', line)]

    def slowest_takeovers(self):
        """The longest takeovers, without those during which Redis was down."""
        slowest = {}
        for kind, killed, freed in self.takeovers:
            if not any(began < freed and ended > killed for began, ended in self.outages):
                slowest[kind] = max(slowest.get(kind, 0), round(freed - killed, 1))
        return slowest


def _near(one, other):
    return one is not None and other is not None and abs(one - other) < 0.3
