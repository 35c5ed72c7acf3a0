"""The parts that one worker's jobs share."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from cachetools import LRUCache

from bot.base.settings import Settings
from bot.github.backups import BackupSigner
from bot.github.children import GitHubFamily
from bot.github.client import GitHubApp, RepoClient
from bot.github.forge import GitHubForge
from bot.services.caches import cache_folder
from bot.store.ids import ThreadKey
from bot.store.repositories import InstalledRepository
from bot.store.runs import Runs
from bot.store.store import Store
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.graph import runnable
from stages.framework.engine.manifest import Manifest
from stages.framework.engine.signals import Rejected, Signal
from stages.toolkit.agents.interface import Agent
from stages.toolkit.base.untrusted import redact
from stages.toolkit.git.repository import Identity, Remote
from stages.toolkit.sandbox.content_source import ContentSource
from stages.toolkit.sandbox.find import CommandLimits, Sandbox
from stages.toolkit.sandbox.workspace import Workspace

OPEN_REPOSITORIES = 8  # each remembers what git has told it


@dataclass(frozen=True)
class Service:
    settings: Settings
    manifest: Manifest
    store: Store
    github: GitHubApp
    agent: Agent
    sandbox: Sandbox
    secrets: tuple[str, ...] = field(repr=False)
    limits: CommandLimits
    notary: BackupSigner
    _workspaces: LRUCache[int, Workspace] = field(default_factory=lambda: LRUCache(OPEN_REPOSITORIES))

    @property
    def runs(self) -> Runs:
        return self.store.runs

    def redact(self, text: str) -> str:
        return redact(text, self.secrets)

    async def signal(self, thread: ThreadKey, signal: Signal, attempt: int | None = None) -> Checkpoint:
        """Raises `Rejected`. Should the jobs not get queued, the sweep finds the run due."""
        run = await self.runs.apply(thread, signal, attempt)
        await self.queue_steps(run)
        await self.queue_publish(thread)
        return run

    async def offer(self, thread: ThreadKey, signal: Signal, attempt: int | None = None) -> None:
        """A signal that the run is free to reject."""
        with suppress(Rejected):
            await self.signal(thread, signal, attempt)

    async def queue_steps(self, run: Checkpoint) -> None:
        if runnable(run):
            await self.queue_turn()

    async def queue_turn(self) -> None:
        """A step job takes whichever step is first in the line when a worker has room for it."""
        await self.store.jobs.enqueue_step()

    async def queue_publish(self, thread: ThreadKey) -> None:
        await self.store.jobs.enqueue_publish(thread)

    def client(self, home: InstalledRepository) -> RepoClient:
        return self.github.repository(home.installation_id, home.repository.id, home.repository.full_name)

    async def forge(self, repository_id: int) -> GitHubForge:
        home = await self.store.repositories.load(repository_id)
        return GitHubForge(home, self.client(home), (await self.workspace(repository_id)).repository)

    async def family(self, repository_id: int) -> GitHubFamily:
        return GitHubFamily(self.client(await self.store.repositories.load(repository_id)), self.runs, repository_id)

    async def workspace(self, repository_id: int) -> Workspace:
        folder, workspace = cache_folder(self.settings.data_dir, repository_id), self._workspaces.get(repository_id)
        if workspace is None or not workspace.repository.path.exists():  # it is a cache, and may have been deleted
            origin = ContentSource(partial(self._remote, repository_id), self.github.token_to_read)
            workspace = await Workspace.open(folder, self.sandbox, self.limits, origin)
            self._workspaces[repository_id] = workspace
        return workspace

    async def _remote(self, repository_id: int) -> Remote:
        return await (await self.forge(repository_id)).remote()

    async def author(self) -> Identity:
        identity = await self.github.identity()
        return Identity(identity.login, identity.email)
