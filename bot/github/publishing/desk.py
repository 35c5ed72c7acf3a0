"""What one publish works with, and its memory of what GitHub already shows."""

import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from bot.github.client import RepoClient
from bot.github.forge import GitHubForge
from bot.github.publishing.comments import Comments
from bot.github.views.scene import Scene
from bot.jobs.service import Service
from bot.store.keys import ThreadKey, run_key
from stages.engine.checkpoint import Checkpoint, digest
from stages.engine.signals import Act, IssuesFiled, PullRequestOpened, Pushed, Rejected, Signal


@dataclass
class Desk:
    service: Service
    forge: GitHubForge
    scene: Scene
    # Only spares requests. Every write is safe to repeat without it.
    memory: dict[str, str]
    opened_pull_request: bool = False

    @property
    def run(self) -> Checkpoint:
        return self.scene.run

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
        with contextlib.suppress(Rejected):
            await self.service.signal(ThreadKey.of(self.run), signal, self.run.attempt)

    async def tell(self, number: int, signal: Signal) -> None:
        """Signal another run of the repository."""
        with contextlib.suppress(Rejected):
            await self.service.signal(ThreadKey(self.run.repository_id, number), signal)

    def act(self, name: str) -> Act:
        """Something that the run does on behalf of whoever started it, once under this name."""
        return Act(f"run-{self.run.number}-{self.run.attempt}-{name}", self.run.started_by, datetime.now(UTC))

    async def note(self, signal: Pushed | PullRequestOpened | IssuesFiled) -> None:
        """Tell the run what now exists. This publish goes on with its own checkpoint, plus that fact."""
        await self.signal(signal)
        run = self.run.model_copy(deep=True)
        if isinstance(signal, PullRequestOpened):
            run.pull_request = signal.number
        elif isinstance(signal, IssuesFiled):
            run.issues |= signal.numbers
        elif run.branch:
            run.branch.name, run.branch.pushed = signal.branch, signal.commit
        self.scene = replace(self.scene, run=run)

    async def remember(self, name: str, value: str) -> None:
        redis: Any = self.service.redis
        await redis.hset(run_key(self.run, "shown"), name, value)
        self.memory[name] = value

    async def if_changed(self, name: str, content: object, write: Callable[[], Awaitable[object]]) -> None:
        if self.memory.get(name) != digest(content):
            await self.remember(name, "")  # the write may land and still fail
            await write()
            await self.remember(name, digest(content))


async def open_desk(service: Service, scene: Scene) -> Desk:
    redis: Any = service.redis
    memory = {
        name.decode(): value.decode() for name, value in (await redis.hgetall(run_key(scene.run, "shown"))).items()
    }
    return Desk(service, await service.forge(scene.run.repository_id), scene, memory)
