"""Opens each repository's clone on this worker's disk."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from cachetools import LRUCache

from bot.github.client import GitHubApp
from bot.github.forge import GitHubForge
from bot.services.caches import cache_folder
from bot.store.repositories import InstalledRepositories
from stages.toolkit.git.remote import Remote
from stages.toolkit.sandbox.access import Sandbox
from stages.toolkit.sandbox.content_source import ContentSource
from stages.toolkit.sandbox.process import CommandLimits
from stages.toolkit.sandbox.workspace import Workspace

OPEN_REPOSITORIES = 8  # each keeps in memory what git has told it


@dataclass(frozen=True)
class Workspaces:
    github: GitHubApp
    repositories: InstalledRepositories
    data_dir: Path
    sandbox: Sandbox
    limits: CommandLimits
    _open: LRUCache[int, Workspace] = field(default_factory=lambda: LRUCache(OPEN_REPOSITORIES))

    async def open(self, repository_id: int) -> Workspace:
        folder = cache_folder(self.data_dir, repository_id)
        workspace = self._open.get(repository_id)
        if workspace is None or not workspace.repository.path.exists():  # it is a cache, and may have been deleted
            origin = ContentSource(partial(self._remote, repository_id), self.github.token_to_read)
            workspace = await Workspace.open(folder, self.sandbox, self.limits, origin)
            self._open[repository_id] = workspace
        return workspace

    async def forge(self, repository_id: int) -> GitHubForge:
        """The repository on GitHub, together with the clone that fetches from it."""
        installed = await self.repositories.load(repository_id)
        workspace = await self.open(repository_id)
        return GitHubForge(installed, self.github.client(installed), workspace.repository)

    async def _remote(self, repository_id: int) -> Remote:
        forge = await self.forge(repository_id)
        return await forge.remote()
