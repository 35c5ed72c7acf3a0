"""Reads what has changed in one repository since its cursor, and puts the events in the inbox.

GitHub never retries a webhook, and sends none to a laptop.
"""

import asyncio
import time
from dataclasses import dataclass
from datetime import UTC, datetime

import structlog

from bot.github.client import GitHubApp, RepoClient, timestamp
from bot.github.errors import GitHubRefused, RateLimited
from bot.github.pacing import CROWDED_SECONDS
from bot.publisher.create_labels import create_labels
from bot.server.ingress.trimming import trim
from bot.store.poll_cursors import PollCursor
from bot.store.repositories import InstalledRepository
from bot.store.store import Store
from bot.worker.jobs.restore import Restorer
from bot.worker.polling.listed_events import EventLister, ListedEvent
from stages.framework.engine.manifest import Manifest
from stages.toolkit.base.json_object import Json

log = structlog.get_logger()


@dataclass(frozen=True)
class RepositoryPoll:
    store: Store
    github: GitHubApp
    restorer: Restorer
    manifest: Manifest

    async def run(self, repository_id: int) -> PollCursor | None:
        """Returns the repository's cursor, if it has one."""
        cursors = self.store.poll_cursors
        installed = await self.store.repositories.load(repository_id)
        before = await cursors.load(repository_id)
        if before is None or await self.github.client(installed).quota_is_low():  # what is left is for the runs
            return before
        cursor = await self._read(installed, before)
        if cursor != before:
            await cursors.save(repository_id, cursor)
        if not cursor.has_labels and await self._create_labels(installed):
            await cursors.save(repository_id, cursor.model_copy(update={"has_labels": True}))
        return cursor

    async def _read(self, installed: InstalledRepository, before: PollCursor) -> PollCursor:
        """Deliver the events since the cursor, and return the cursor to go on from."""
        client, repository_id = self.github.client(installed), installed.repository.id
        cursor, start = before.model_copy(), before.read_from(datetime.now(UTC))
        etag, changed = await _changed_issues(client, start, before.etag)
        await self.restorer.restore(installed)
        # A review may update a pull request and not its issue.
        if await self.store.runs.any_pull_request(repository_id):
            newest = {"state": "open", "sort": "updated", "direction": "desc", "per_page": 1}
            if page := await client.first_page_if_changed("pulls", before.pulls_etag, **newest):
                cursor.pulls_etag = page.etag

        if changed or cursor.pulls_etag != before.pulls_etag:
            identity = await self.github.identity()
            lister = EventLister(
                client, self.store.runs, self.store.seen_events, identity, repository_id, start, changed
            )
            events = await lister.events()
            if before.cursor is None:
                # A server that has lost its disk must not do again what was asked before Arcus last spoke.
                first_contact = await self.store.poll_cursors.first_contact(repository_id)
                own = [event.at for event in events if event.by == identity.login and event.at < first_contact]
                cursor.since = max([cursor.since, *own])
            await self._deliver(installed, [event for event in events if event.at >= cursor.since or event.is_closing])

        if changed:
            cursor.cursor = max(datetime.fromisoformat(issue["updated_at"]) for issue in changed.values())
        # Without an ETag the next poll reads these changes again, as one of GitHub's lists can be ahead of another.
        cursor.etag = etag if cursor.cursor == before.cursor else None
        return cursor

    async def _deliver(self, installed: InstalledRepository, events: list[ListedEvent]) -> None:
        """Add the events to the inbox in order, in one write."""
        envelope = {"installation": {"id": installed.installation_id}, "repository": installed.repository.model_dump()}
        deliveries = {}
        for event in events:
            if trimmed := trim(event.kind, event.payload | envelope, time.time()):
                deliveries[f"{installed.repository.id}:{event.name}"] = trimmed | {"polled": True}
        await asyncio.gather(*(self.store.inbox.add(name, payload) for name, payload in deliveries.items()))

    async def _create_labels(self, installed: InstalledRepository) -> bool:
        """False if the labels must wait for the runs' writes. That can take hours, so waiting costs no request."""
        limits = self.store.rate_limits
        if await limits.labels_are_postponed(installed.installation_id):
            return False
        try:
            await create_labels(self.github.client(installed), self.manifest)
        except RateLimited as limit:
            await limits.postpone_labels(installed.installation_id, max(limit.retry_after, CROWDED_SECONDS))
            return False
        except GitHubRefused as error:
            log.warning("labels not created", repository=installed.repository.id, cause=str(error))
        return True


async def _changed_issues(client: RepoClient, start: datetime, etag: str | None) -> tuple[str | None, dict[int, Json]]:
    """The list's ETag, and the issues and pull requests that a comment, label or push has updated, by number."""
    listing = client.pages("issues", etag=etag, state="all", sort="updated", direction="desc", since=timestamp(start))
    pages = [page async for page in listing]
    if not pages:
        return etag, {}
    return pages[0].etag, {issue["number"]: issue for page in pages for issue in page.items}
