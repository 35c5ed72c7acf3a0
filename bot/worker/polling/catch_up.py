"""Reads one repository from its cursor. GitHub never retries a webhook, and sends none to a laptop."""

import asyncio
import time
from datetime import UTC, datetime

import structlog

from bot.github.client import RepoClient, stamp
from bot.github.errors import GitHubRefused, RateLimited
from bot.github.pacing import CROWDED_SECONDS
from bot.publisher.labels import create_labels
from bot.server.ingress.trimming import trim
from bot.services.service import Service
from bot.store.poll_cursors import PollCursor
from bot.store.repositories import InstalledRepository
from bot.worker.jobs.restore import restore_runs
from bot.worker.polling.listed_events import ListedAct, Reader
from handlers.events import Payload

log = structlog.get_logger()


async def catch_up(service: Service, repository_id: int) -> PollCursor | None:
    watches, home = service.store.poll_cursors, await service.store.repositories.load(repository_id)
    watch, client = await watches.load(repository_id), service.client(home)
    if watch is None or await client.quota_is_low():  # what is left belongs to the runs
        return watch
    start = watch.read_from(datetime.now(UTC))
    etag, changed = await _changed(client, start, watch.etag)
    await restore_runs(service, home)
    before = watch.model_copy()
    if await service.runs.any_pull_request(repository_id):
        watch.pulls_etag = await _pulls_etag(client, watch.pulls_etag)
    if changed or watch.pulls_etag != before.pulls_etag:
        acts = await Reader(service, client, repository_id, start, changed).acts()
        if watch.cursor is None:
            watch.since = max(
                [watch.since, *await _spoke_at(service, acts, before=await watches.first_contact(repository_id))]
            )
        await _deliver(service, home, [act for act in acts if act.at >= watch.since or _is_a_fact(act)])
    if changed:
        watch.cursor = max(datetime.fromisoformat(issue["updated_at"]) for issue in changed.values())
    # Each change is read twice, as one list can be ahead of another.
    watch.etag = etag if watch.cursor == before.cursor else None
    if watch != before:
        await watches.save(repository_id, watch)
    if not watch.has_labels and await _offer_labels(service, home):
        await watches.save(repository_id, watch.model_copy(update={"has_labels": True}))
    return watch


async def _offer_labels(service: Service, home: InstalledRepository) -> bool:
    """False if they must wait for the runs' writes. A large installation waits for hours, so that costs no request."""
    if await service.store.rate_limits.labels_are_postponed(home.installation_id):
        return False
    try:
        await create_labels(service.client(home), service.manifest)
    except RateLimited as limit:
        await service.store.rate_limits.postpone_labels(home.installation_id, max(limit.retry_after, CROWDED_SECONDS))
        return False
    except GitHubRefused as error:
        log.warning("labels not created", repository=home.repository.id, cause=str(error))
    return True


async def _changed(client: RepoClient, start: datetime, etag: str | None) -> tuple[str | None, dict[int, Payload]]:
    """Every comment, label and push updates its issue, and a 304 costs no quota."""
    listing = client.pages("issues", etag=etag, state="all", sort="updated", direction="desc", since=stamp(start))
    pages = [page async for page in listing]
    return pages[0].etag if pages else etag, {issue["number"]: issue for page in pages for issue in page.items}


async def _pulls_etag(client: RepoClient, etag: str | None) -> str | None:
    """A review may update a pull request and not its issue."""
    async for page in client.pages("pulls", etag=etag, state="open", sort="updated", direction="desc", per_page=1):
        return page.etag
    return etag


async def _spoke_at(service: Service, acts: list[ListedAct], before: datetime) -> list[datetime]:
    """A server that has lost its disk does not do again what was asked before its last word."""
    login = (await service.github.identity()).login
    return [act.at for act in acts if act.by == login and act.at < before]


def _is_a_fact(act: ListedAct) -> bool:
    return bool(act.payload["action"] == "closed")


async def _deliver(service: Service, home: InstalledRepository, acts: list[ListedAct]) -> None:
    """In one write and in order, to the queue that webhooks go to."""
    inbox = service.store.inbox
    envelope = {"installation": {"id": home.installation_id}, "repository": home.repository.model_dump()}
    events = {f"{home.repository.id}:{act.name}": trim(act.event, act.payload | envelope, time.time()) for act in acts}
    await asyncio.gather(*(inbox.add(name, event | {"polled": True}) for name, event in events.items() if event))
