"""What one publish of one run works with."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

from bot.github.backups import BackupSigner
from bot.github.client import AppIdentity, RepoClient
from bot.github.forge import GitHubForge
from bot.messages.run_view import RunView
from bot.publisher.comments import Comments
from bot.services.dispatcher import Dispatcher
from bot.services.run_view import RunViews
from bot.store.ids import ThreadKey
from bot.store.publisher_memory import PublisherMemory
from bot.store.store import Store
from stages.framework.engine.checkpoint import Checkpoint, digest
from stages.framework.engine.published import record_published
from stages.framework.engine.signals import Act, Published, Signal


@dataclass
class PublishContext:
    store: Store
    dispatcher: Dispatcher
    views: RunViews
    signer: BackupSigner
    forge: GitHubForge
    comments: Comments
    view: RunView  # the run, as this publish shows it
    memory: PublisherMemory  # call `save_memory` after changing it
    opened_pull_request: bool = False  # in this publish

    @property
    def run(self) -> Checkpoint:
        return self.view.run

    @property
    def client(self) -> RepoClient:
        return self.forge.client

    @property
    def thread(self) -> int:
        """Where Arcus speaks: on the pull request once there is one, and until then on the issue."""
        return self.run.pull_request or self.run.number

    def redact(self, text: str) -> str:
        return self.comments.redact(text)

    async def identity(self) -> AppIdentity:
        return await self.comments.github.identity()

    async def signal(self, signal: Signal) -> None:
        """Send a signal to this run, which is free to reject it."""
        await self.dispatcher.offer(ThreadKey.of(self.run), signal, self.run.attempt)

    async def signal_other(self, number: int, signal: Signal) -> None:
        """Send a signal to another run of the repository, which is free to reject it."""
        await self.dispatcher.offer(ThreadKey(self.run.repository_id, number), signal)

    def act(self, name: str) -> Act:
        """An act on behalf of whoever started the run. It takes effect only once under this name."""
        return Act(f"run-{self.run.number}-{self.run.attempt}-{name}", self.run.started_by, datetime.now(UTC))

    async def record(self, signal: Published) -> None:
        """Tell the run of something that now exists on GitHub. This publish goes on with that fact added."""
        await self.signal(signal)
        run = self.run.model_copy(deep=True)
        record_published(run, signal)
        self.view = replace(self.view, run=run)

    async def reload(self) -> None:
        """Go on with the run's latest checkpoint."""
        latest = await self.store.runs.load(ThreadKey.of(self.run))
        self.view = await self.views.load(latest or self.run)

    async def save_memory(self) -> None:
        await self.store.publisher_memories.save(self.run, self.memory)

    async def if_changed(self, name: str, content: object, write: Callable[[], Awaitable[object]]) -> None:
        """Call `write`, unless it last succeeded under this name with the same content."""
        if self.memory.digests.get(name) == digest(content):
            return
        self.memory.digests[name] = ""  # the write may land and still fail
        await self.save_memory()
        await write()
        self.memory.digests[name] = digest(content)
        await self.save_memory()

    async def once(self, name: str, write: Callable[[], Awaitable[object]]) -> None:
        """Call `write`, unless it has succeeded under this name."""
        await self.if_changed(name, True, write)

    async def comment_once(self, thread: int, name: str, text: str) -> None:
        await self.once(name, partial(self.comments.post_once, thread, name, text))
