"""Finds which repositories Arcus serves now, and under which names. A webhook about that only runs this sooner."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime

import structlog

from bot.base.durations import DAY
from bot.github.client import GitHubApp
from bot.github.errors import GitHubError, GitHubRefused
from bot.services.dispatcher import Dispatcher
from bot.store.poll_cursors import PollCursor
from bot.store.repositories import InstalledRepository
from bot.store.store import Store
from bot.worker.allowed_owners import AllowedOwners
from handlers.events import RepositoryInfo
from stages.framework.engine.signals import Halt
from stages.toolkit.base.json_object import Json

log = structlog.get_logger()

FIRST_LOOK_SECONDS = DAY  # how far back a server with an empty Redis reads
OUT_OF_REACH = (
    "I was not allowed to work on this repository for a while: the App was suspended or uninstalled, the repository "
    "was archived or transferred, or the operator does not serve its owner. Nothing is lost."
)


@dataclass(frozen=True)
class InstallationsPoll:
    store: Store
    github: GitHubApp
    owners: AllowedOwners
    dispatcher: Dispatcher

    async def run(self) -> None:
        polls, started = self.store.polls, time.time()
        polled, listed_at = await polls.repositories(), await polls.listed_at()
        served: set[int] = set()
        unlisted: set[int] = set()  # installations whose repositories GitHub failed to list this time
        for installation in await self.github.installations():
            try:
                repositories = await self._served_repositories(installation)
            except GitHubError as error:
                log.warning("repositories not listed", installation=installation["id"], cause=str(error))
                unlisted.add(installation["id"])
                continue
            for repository in repositories:
                served.add(repository.id)
                await self._save(installation["id"], repository)
                if repository.id not in polled:
                    await self._start_serving(repository.id, _served_since(installation, listed_at))
        for repository_id in polled - served:
            installed = await self.store.repositories.load(repository_id)
            if installed.installation_id not in unlisted and await self._is_gone(installed):
                await self._stop_serving(repository_id)
        if not unlisted:
            await polls.note_listed(started)

    async def _served_repositories(self, installation: Json) -> list[RepositoryInfo]:
        owner = (installation["account"] or {}).get("login", "")
        if installation.get("suspended_at") or not await self.owners.allows(owner):
            return []
        listed = await self.github.repositories(installation["id"])
        return [RepositoryInfo.model_validate(each) for each in listed if not each.get("archived")]

    async def _save(self, installation_id: int, repository: RepositoryInfo) -> None:
        """Record the repository's current name and installation."""
        known = await self.store.repositories.find(repository.id)
        installed = InstalledRepository(
            installation_id=installation_id, repository=repository, require_prefix=bool(known and known.require_prefix)
        )
        if installed != known:
            await self.store.repositories.save(installed)

    async def _start_serving(self, repository_id: int, since: datetime) -> None:
        # A repository that comes back keeps its cursor, so that what was merged or closed meanwhile is noticed.
        cursor = await self.store.poll_cursors.load(repository_id) or PollCursor(since=since)
        await self.store.poll_cursors.save(repository_id, cursor.model_copy(update={"since": since}))
        has_come_back = await self.store.polls.add_repository(repository_id)
        if has_come_back:
            for thread in await self.store.run_index.live_threads(repository_id):
                await self.store.jobs.enqueue_publish(thread)

    async def _is_gone(self, installed: InstalledRepository) -> bool:
        """Ask about a repository that was not listed. A list that changes while it is read can leave one out."""
        try:
            repository = await self.github.client(installed).get("")
        except GitHubRefused:
            return True
        return bool(repository.get("archived")) or not await self.owners.allows(repository["owner"]["login"])

    async def _stop_serving(self, repository_id: int) -> None:
        log.info("repository no longer served", repository=repository_id)
        for thread in await self.store.run_index.live_threads(repository_id):
            await self.dispatcher.offer(thread, Halt(OUT_OF_REACH))
        await self.store.polls.remove_repository(repository_id)


def _served_since(installation: Json, listed_at: float) -> datetime:
    """The earliest time at which a new repository can have been added. GitHub does not say when it was."""
    if listed_at:  # it was not in that listing
        installed_at, absent_at = installation["created_at"], listed_at
    else:
        installed_at, absent_at = installation["updated_at"], time.time() - FIRST_LOOK_SECONDS
    return max(datetime.fromisoformat(installed_at), datetime.fromtimestamp(int(absent_at), UTC))
