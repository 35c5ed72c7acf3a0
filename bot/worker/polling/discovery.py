"""Which repositories Arcus serves now, and under which names. A webhook about that only brings this forward."""

import time
from datetime import UTC, datetime

import structlog

from bot.base.durations import DAY
from bot.github.errors import GitHubError, GitHubRefused
from bot.services.service import Service
from bot.store.poll_cursors import PollCursor
from bot.store.repositories import InstalledRepository
from bot.worker.allowed_owners import is_allowed
from handlers.events import Payload, RepositoryInfo
from stages.framework.engine.signals import Halt

log = structlog.get_logger()

FIRST_LOOK_SECONDS = DAY  # how far back a server with an empty Redis reads
OUT_OF_REACH = (
    "I was not allowed to work on this repository for a while: the App was suspended or uninstalled, the repository "
    "was archived or transferred, or the operator does not serve its owner. Nothing is lost."
)


async def discover(service: Service) -> None:
    watches, began = service.store.polls, time.time()
    watched, listed_at = await watches.repositories(), await watches.listed_at()
    served: set[int] = set()
    unknown: set[int] = set()  # installations that GitHub did not list this time
    for installation in await service.github.installations():
        try:
            repositories = await _repositories(service, installation)
        except GitHubError as error:
            log.warning("repositories not listed", installation=installation["id"], cause=str(error))
            unknown.add(installation["id"])
            continue
        for repository in repositories:
            served.add(repository.id)
            await _move_home(service, installation["id"], repository)
            if repository.id not in watched:
                await _begin(service, repository.id, _served_since(installation, listed_at))
    for repository_id in watched - served:
        home = await service.store.repositories.load(repository_id)
        if home.installation_id not in unknown and await _is_gone(service, home):
            await _end(service, repository_id)
    if not unknown:
        await watches.note_listed(began)


async def _repositories(service: Service, installation: Payload) -> list[RepositoryInfo]:
    owner = (installation["account"] or {}).get("login", "")
    if installation.get("suspended_at") or not await is_allowed(service, owner):
        return []
    listed = await service.github.repositories(installation["id"])
    return [RepositoryInfo.model_validate(each) for each in listed if not each.get("archived")]


async def _move_home(service: Service, installation_id: int, repository: RepositoryInfo) -> None:
    known = await service.store.repositories.find(repository.id)
    prefixed = bool(known and known.require_prefix)
    home = InstalledRepository(installation_id=installation_id, repository=repository, require_prefix=prefixed)
    if home != known:
        await service.store.repositories.save(home)


def _served_since(installation: Payload, listed_at: float) -> datetime:
    """GitHub does not say when a repository was added, but it was not there at the last look."""
    changed = installation["created_at" if listed_at else "updated_at"]
    absent = datetime.fromtimestamp(int(listed_at or time.time() - FIRST_LOOK_SECONDS), UTC)
    return max(datetime.fromisoformat(changed), absent)


async def _begin(service: Service, repository_id: int, since: datetime) -> None:
    watches = service.store.poll_cursors
    # One that comes back keeps its cursor, so that what was merged or closed meanwhile is noticed.
    watch = await watches.load(repository_id) or PollCursor(since=since)
    await watches.save(repository_id, watch.model_copy(update={"since": since}))
    if await service.store.polls.add_repository(repository_id):
        for thread in await service.store.run_index.live_threads(repository_id):
            await service.queue_publish(thread)


async def _is_gone(service: Service, home: InstalledRepository) -> bool:
    """A list that changes while it is paged through can leave one out."""
    try:
        repository = await service.client(home).get("")
    except GitHubRefused:
        return True
    return bool(repository.get("archived")) or not await is_allowed(service, repository["owner"]["login"])


async def _end(service: Service, repository_id: int) -> None:
    log.info("repository no longer served", repository=repository_id)
    for thread in await service.store.run_index.live_threads(repository_id):
        await service.offer(thread, Halt(OUT_OF_REACH))
    await service.store.polls.remove_repository(repository_id)
