"""What one publish works with, and its memory of what GitHub already shows."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from bot.github.client import RepoClient
from bot.github.forge import GitHubForge
from bot.messages.run_view import RunView
from bot.publisher.comments import Comments
from bot.services.run_view import load_run_view
from bot.services.service import Service
from bot.store.keys import ThreadKey, run_key
from stages.framework.engine.checkpoint import Checkpoint, digest
from stages.framework.engine.published import record_published
from stages.framework.engine.signals import Act, Published, Signal


@dataclass
class PublishContext:
    service: Service
    forge: GitHubForge
    view: RunView
    # Only spares requests. Every write is safe to repeat without it.
    memory: dict[str, str]
    opened_pull_request: bool = False

    @property
    def run(self) -> Checkpoint:
        return self.view.run

    @property
    def client(self) -> RepoClient:
        return self.forge.client

    @property
    def comments(self) -> Comments:
        return Comments(self.service, self.forge.home)

    @property
    def thread(self) -> int:
        """Where people are spoken to."""
        return self.run.pull_request or self.run.number

    async def signal(self, signal: Signal) -> None:
        await self.service.offer(ThreadKey.of(self.run), signal, self.run.attempt)

    async def tell(self, number: int, signal: Signal) -> None:
        """Signal another run of the repository."""
        await self.service.offer(ThreadKey(self.run.repository_id, number), signal)

    def act(self, name: str) -> Act:
        """Something that the run does on behalf of whoever started it, once under this name."""
        return Act(f"run-{self.run.number}-{self.run.attempt}-{name}", self.run.started_by, datetime.now(UTC))

    async def note(self, signal: Published) -> None:
        """Tell the run what now exists. This publish goes on with its own checkpoint, plus that fact."""
        await self.signal(signal)
        run = self.run.model_copy(deep=True)
        record_published(run, signal)
        self.view = replace(self.view, run=run)

    async def remember(self, name: str, value: str) -> None:
        redis: Any = self.service.redis
        await redis.hset(run_key(self.run, "shown"), name, value)
        self.memory[name] = value

    async def forget(self, name: str) -> None:
        redis: Any = self.service.redis
        if self.memory.pop(name, None) is not None:
            await redis.hdel(run_key(self.run, "shown"), name)

    async def failing_for(self, name: str) -> float:
        """The seconds since the first call with this name that has not been forgotten."""
        if name not in self.memory:
            await self.remember(name, str(time.time()))
        return time.time() - float(self.memory[name])

    async def if_changed(self, name: str, content: object, write: Callable[[], Awaitable[object]]) -> None:
        if self.memory.get(name) != digest(content):
            await self.remember(name, "")  # the write may land and still fail
            await write()
            await self.remember(name, digest(content))

    async def say_once(self, thread: int, name: str, text: str) -> None:
        await self.if_changed(name, True, partial(self.comments.post_once, thread, name, text))


async def open_publish_context(service: Service, run: Checkpoint) -> PublishContext:
    redis: Any = service.redis
    memory = {name.decode(): value.decode() for name, value in (await redis.hgetall(run_key(run, "shown"))).items()}
    forge = await service.forge(run.repository_id)
    return PublishContext(service, forge, await load_run_view(service, run, forge.home), memory)
