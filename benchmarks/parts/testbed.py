"""The service as an operator runs it, in processes of its own, between the stand-in GitHub and the scripted model."""

import asyncio
import contextlib
import os
import re
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path

import psutil

from bot.demo.command import running_service
from bot.demo.github.server import StandInGitHub
from bot.demo.github.state import Issue, RepositoryRecord
from bot.demo.model.server import ScriptedModel
from bot.demo.person import Person
from bot.demo.shop import service_settings
from bot.messages.status import Label
from bot.store.connection import connect
from bot.store.inbox import STREAM
from bot.store.redis_server import private_redis
from bot.store.timers import TIMER

PATIENCE = 900
REST_SECONDS = 20  # a timer set for later than this is no work in hand
_NO_PART_OF_A_RUN = re.compile(r".*/access_tokens|/repos/[^/]+/[^/]+/labels")  # labels are made once, on installation


async def until(look: Callable[[], Awaitable[object]], every: float = 0.05) -> None:
    async with asyncio.timeout(PATIENCE):
        while not await look():
            await asyncio.sleep(every)


def cpu_seconds(process: psutil.Process) -> float:
    """A process's CPU time, with that of its finished children: git, but not what ran in a sandbox."""
    return sum(process.cpu_times()[:4])


class Testbed:
    def __init__(self, folder: Path, redis_url: str, parts: contextlib.AsyncExitStack) -> None:
        self.folder, self.redis_url, self.parts = folder, redis_url, parts
        self.github, self.model = StandInGitHub(folder / "github"), ScriptedModel()
        self.github.faults.hourly_quota = 10**9
        self.redis = connect(redis_url)
        self._maintainers: dict[str, Person] = {}

    def environment(self, **settings: object) -> dict[str, str]:
        """The service's environment, without the caller's App, Redis or model. `max_steps=4` sets ARCUS_MAX_STEPS."""
        settings = {"data_dir": self.folder / "data", "redis_url": self.redis_url, "daily_budget_usd": 10**6} | settings
        return {
            **{name: value for name, value in os.environ.items() if not name.startswith("ARCUS_")},
            **service_settings(self.github, self.folder),
            **self.model.environment(),
            **{f"ARCUS_{name.upper()}": str(value) for name, value in settings.items()},
        }

    async def serve(self, **settings: object) -> None:
        """Start `arcus serve`, and return once its worker reads events."""
        service = running_service(self.environment(**settings), self.folder / "service.log")
        self.url = await self.parts.enter_async_context(service)
        self.github.webhook_url = f"{self.url}/webhook"
        await until(lambda: self.redis.exists(STREAM))

    async def maintainer(self, repository: str) -> Person:
        if repository not in self._maintainers:
            person = Person(self.github.api_url, repository, "maintainer")
            self._maintainers[repository] = await self.parts.enter_async_context(person)
        return self._maintainers[repository]

    async def work_on(self, issue: Issue, mode: str = "afk", ending: Label = Label.READY) -> float:
        """Labels the issue, and returns the seconds until its run stops. It watches without a request."""
        maintainer, started = await self.maintainer(issue.repository.full_name), time.monotonic()
        await maintainer.label(issue.number, f"arcus:{mode}", "arcus:start")

        async def stopped() -> set[str]:
            return {label.name for label in issue.labels} & {Label.READY, Label.BLOCKED, Label.WAITING}

        await until(stopped)
        seconds = time.monotonic() - started
        assert await stopped() == {ending} and not self.model.unscripted, [each.body for each in issue.comments]
        return seconds

    async def reaction_seconds(self, issue: Issue) -> float:
        """The seconds from a command's comment to its reaction."""
        maintainer, started = await self.maintainer(issue.repository.full_name), time.monotonic()
        made = await maintainer.comment(issue.number, "/budget 30")
        comment = next(each for each in reversed(issue.comments) if each.id == made["id"])

        async def reacted() -> bool:
            return bool(comment.reactions)

        await until(reacted, 0.005)
        return time.monotonic() - started

    def new_issue(self, repository: RepositoryRecord, title: str, body: str = "") -> Issue:
        return repository.issues[self.github.add_issue(repository.full_name, title, body)]

    async def at_rest(self) -> None:
        async def nothing_is_due() -> bool:
            await self.github.settled()
            soon = await self.redis.zrangebyscore(TIMER, 0, time.time() + REST_SECONDS)
            work = [chore for chore in soon if chore.startswith((b"steps", b"publish", b"outbox", b"lease"))]
            return not work and not await self.redis.xlen(STREAM)

        await until(nothing_is_due, 0.2)

    def process(self, command: str) -> psutil.Process:
        """The process that was started with this argument or name: `serve`, `worker` or `redis`."""
        for each in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                if command in each.cmdline() or each.name().replace("valkey", "redis") == f"{command}-server":
                    return each
        raise LookupError(f"{command} is not running")

    async def redis_bytes(self) -> int:
        return sum([await self.redis.memory_usage(key, samples=0) or 0 async for key in self.redis.scan_iter()])

    def requests(self, since: int = 0) -> tuple[int, int]:
        """Arcus's writes to GitHub's API, and its reads."""
        own = [each for each in self.github.requests[since:] if each.actor == "arcus[bot]"]
        own = [request for request in own if not _NO_PART_OF_A_RUN.fullmatch(request.path)]
        writes = sum(request.writes for request in own)
        return writes, len(own) - writes


@contextlib.asynccontextmanager
async def open_testbed() -> AsyncIterator[Testbed]:
    async with contextlib.AsyncExitStack() as parts:
        folder = Path(parts.enter_context(tempfile.TemporaryDirectory("", "arcus-bench-", None, True)))
        testbed = Testbed(folder, await parts.enter_async_context(private_redis(folder)), parts)
        for part in (testbed.redis, testbed.github.serving(), testbed.model.serving()):
            await parts.enter_async_context(part)
        yield testbed
