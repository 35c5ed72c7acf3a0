"""The service as an operator runs it, in processes of its own, between the stand-in GitHub and the scripted model."""

import asyncio
import contextlib
import os
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path

import psutil

from bot.demo.command import running_service
from bot.demo.github.server import StandInGitHub
from bot.demo.model.server import ScriptedModel
from bot.demo.person import Person
from bot.demo.shop import service_settings
from bot.inbox import STREAM
from bot.redis_server import connect, private_redis
from bot.store.keys import TIMER

PATIENCE = 1800
REST_SECONDS = 20  # a timer set for later than this is no work in hand


async def until(look: Callable[[], Awaitable[object]], every: float = 0.05) -> None:
    async with asyncio.timeout(PATIENCE):
        while not await look():
            await asyncio.sleep(every)


class Stand:
    def __init__(self, folder: Path, redis_url: str, parts: contextlib.AsyncExitStack) -> None:
        self.folder, self.redis_url, self.parts = folder, redis_url, parts
        self.github, self.model = StandInGitHub(folder / "github"), ScriptedModel()
        self.github.faults.hourly_quota = 10**9
        self.redis = connect(redis_url)

    def environment(self, **settings: object) -> dict[str, str]:
        """Nothing of the caller's own App, Redis or model. `max_steps=4` is ARCUS_MAX_STEPS."""
        settings = {"data_dir": self.folder / "data", "redis_url": self.redis_url} | settings
        return {
            **{name: value for name, value in os.environ.items() if not name.startswith("ARCUS_")},
            **service_settings(self.github, self.folder),
            **self.model.environment(),
            **{f"ARCUS_{name.upper()}": str(value) for name, value in settings.items()},
        }

    async def serve(self, **settings: object) -> None:
        """Returns once the worker reads events."""
        service = running_service(self.environment(**settings), self.folder / "service.log")
        self.url = await self.parts.enter_async_context(service)
        self.github.webhook_url = f"{self.url}/webhook"
        await until(lambda: self.redis.exists(STREAM))

    async def maintainer(self, repository: str) -> Person:
        return await self.parts.enter_async_context(Person(self.github.api_url, repository, "maintainer"))

    async def at_rest(self) -> None:
        async def nothing_is_due() -> bool:
            await self.github.settled()
            soon = await self.redis.zrangebyscore(TIMER, 0, time.time() + REST_SECONDS)
            work = [chore for chore in soon if chore.startswith((b"steps", b"publish", b"outbox", b"lease"))]
            return not work and not await self.redis.xlen(STREAM)

        await until(nothing_is_due, 0.2)

    def process(self, command: str) -> psutil.Process:
        """That of `arcus serve` or `arcus worker`."""
        return next(each for each in psutil.Process().children(recursive=True) if command in each.cmdline())

    def requests(self, since: int = 0) -> tuple[int, int]:
        """Arcus's writes to GitHub's API, and its reads."""
        own = [request for request in self.github.requests[since:] if request.actor == "arcus[bot]"]
        writes = sum(request.method != "GET" for request in own)
        return writes, len(own) - writes


@contextlib.asynccontextmanager
async def a_stand() -> AsyncIterator[Stand]:
    async with contextlib.AsyncExitStack() as parts:
        folder = Path(parts.enter_context(tempfile.TemporaryDirectory("", "arcus-bench-", None, True)))
        stand = Stand(folder, await parts.enter_async_context(private_redis(folder)), parts)
        for part in (stand.redis, stand.github.serving(), stand.model.serving()):
            await parts.enter_async_context(part)
        yield stand
