"""What one publish works with, and its memory of what GitHub already shows."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

from bot.github.client import RepoClient
from bot.github.forge import GitHubForge
from bot.messages.run_view import RunView
from bot.publisher.comments import Comments
from bot.services.run_view import load_run_view
from bot.services.service import Service
from bot.store.ids import ThreadKey
from bot.store.publisher_memory import PublisherMemory
from stages.framework.engine.checkpoint import Checkpoint, digest
from stages.framework.engine.published import record_published
from stages.framework.engine.signals import Act, Published, Signal


@dataclass
class PublishContext:
    service: Service
    forge: GitHubForge
    view: RunView
    memory: PublisherMemory  # call `save_memory` after changing it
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

    async def save_memory(self) -> None:
        await self.service.store.publisher_memories.save(self.run, self.memory)

    async def if_changed(self, name: str, content: object, write: Callable[[], Awaitable[object]]) -> None:
        """Call `write`, unless it last succeeded under this name with the same content."""
        if self.memory.digests.get(name) == digest(content):
            return
        self.memory.digests[name] = ""  # the write may land and still fail
        await self.save_memory()
        await write()
        self.memory.digests[name] = digest(content)
        await self.save_memory()

    async def say_once(self, thread: int, name: str, text: str) -> None:
        await self.if_changed(name, True, partial(self.comments.post_once, thread, name, text))


async def open_publish_context(service: Service, run: Checkpoint) -> PublishContext:
    memory = await service.store.publisher_memories.load(run)
    forge = await service.forge(run.repository_id)
    return PublishContext(service, forge, await load_run_view(service, run, forge.home), memory)
