"""Runs that are moved by real transitions, with no worker behind them."""

import asyncio
import contextlib
import re
import sys
from datetime import UTC, datetime

import psutil

from bot.store.ids import ThreadKey
from bot.store.repositories import InstalledRepository
from bot.store.store import Store
from handlers.events import RepositoryInfo
from stages.framework.engine.graph import runnable
from stages.framework.engine.manifest import load_manifest
from stages.framework.engine.outcome import Outcome
from stages.framework.engine.signals import Act, Claim, Finish, Start
from tests.support.service import until

TOKEN = "the-operator-s-own-token"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
REPOSITORY = RepositoryInfo(
    id=7, full_name="acme/calc", default_branch="main", clone_url="", html_url="https://github.example.com/acme/calc"
)


def act():
    now = datetime.now(UTC)
    return Act(now.isoformat(), "maintainer", now)


class Board:
    def __init__(self, redis):
        self.redis, self.store = redis, Store(redis, load_manifest(), lease_seconds=20)
        self.runs = self.store.runs

    async def open(self):
        await self.store.repositories.save(InstalledRepository(installation_id=1, repository=REPOSITORY))
        return self

    async def signal(self, number, signal):
        return await self.runs.apply(ThreadKey(REPOSITORY.id, number), signal)

    async def start(self, number, title="Doubling", **artifacts):
        return await self.signal(number, Start(act(), REPOSITORY.id, number, "quick", title=title, artifacts=artifacts))

    async def step(self, run, **outcome):
        step = runnable(run)[0]
        outcome.setdefault("name", load_manifest().stage[step.stage].outcomes[0])
        await self.signal(run.number, Claim(step.id, "lease"))
        return await self.signal(run.number, Finish(step.id, "lease", Outcome(**outcome)))

    async def to_gate(self, run):
        while runnable(run):
            run = await self.step(run, artifacts={"plan.md": "# Plan"})
        return run

    async def spend(self, run, usage):
        async with self.store.spending.meter(run, "step", "lease", 1, 200).reserve(0) as charge:
            charge(usage)


@contextlib.asynccontextmanager
async def arcus(*arguments, env, log):
    with log.open("wb") as output:
        process = psutil.Popen([sys.executable, "-m", "bot", *arguments], env=env, stdout=output, stderr=output)

    def printed(pattern):
        assert process.poll() is None, log.read_text()
        return re.search(pattern, log.read_text())

    process.prints = lambda pattern: until(lambda: printed(pattern))
    try:
        yield process
    finally:
        process.terminate()
        await asyncio.to_thread(process.wait)


async def fits_a_phone(page):
    size = page.viewport_size
    await page.set_viewport_size({"width": 360, "height": 740})
    width = await page.locator("html").evaluate("html => html.scrollWidth")
    await page.set_viewport_size(size)
    return width <= 360
