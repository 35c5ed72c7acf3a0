"""The route job: takes one event, asks GitHub how things stand, calls the router, and applies its decisions."""

import time
from dataclasses import dataclass

import structlog

from bot.github.errors import GitHubUnavailable
from bot.publisher.outbox import OutboxSender
from bot.store.ids import ThreadKey
from bot.store.poll_schedule import INSTALLATIONS
from bot.store.queue import TryLater
from bot.store.repositories import InstalledRepository
from bot.store.store import Store
from bot.worker.allowed_owners import AllowedOwners
from bot.worker.jobs.apply_decisions import DecisionApplier
from bot.worker.jobs.load_event import EventLoader
from bot.worker.jobs.recheck import Rechecker
from bot.worker.jobs.restore import Restorer
from handlers.commands.parser import parse_commands
from handlers.events import (
    LIFECYCLE,
    START_LABEL,
    Closed,
    Commented,
    Event,
    Labeled,
    PullRequestChanged,
    Reviewed,
    Transferred,
    Unlabeled,
    parse_event,
)
from handlers.on_comment import replied_to
from handlers.rechecks import parse_recheck
from handlers.router import route
from stages.framework.engine.checkpoint import Checkpoint
from stages.toolkit.base.json_object import Json

log = structlog.get_logger()

LOG_LAG_SECONDS = 10  # how long to wait for an issue's log to show a label; after that it is left to the polls


@dataclass(frozen=True)
class RouteJob:
    store: Store
    owners: AllowedOwners
    restorer: Restorer
    loader: EventLoader
    applier: DecisionApplier
    rechecker: Rechecker
    outbox: OutboxSender

    async def run(self, payload: Json) -> None:
        if not payload.get("polled"):
            await self.store.polls.note_webhook()
        if payload["event"] in LIFECYCLE:
            await self.store.polls.run_soon(INSTALLATIONS)
            return
        try:
            await self._handle(payload)
        except GitHubUnavailable as error:
            raise TryLater(error.retry_after) from error

    async def _handle(self, payload: Json) -> None:
        event, recheck = parse_event(payload), parse_recheck(payload)
        if not (source := event or recheck):
            return
        installed = InstalledRepository(installation_id=source.installation_id, repository=source.repository)
        if not await self.owners.allows(installed.owner):
            log.warning("ignored: to serve this owner, add it to ARCUS_ALLOWED_OWNERS", owner=installed.owner)
            return
        await self.restorer.restore(installed)
        if isinstance(event, Labeled | Unlabeled):
            event = await self._start_label_event(installed, event, payload["received_at"])
        if event:
            await self._route_once(installed, event)
        if recheck:
            await self.rechecker.wake_runs(recheck)

    async def _start_label_event(
        self, installed: InstalledRepository, event: Labeled | Unlabeled, received_at: float
    ) -> Event | None:
        """The event as the issue's log has it, if it is about the start label. Other labels are read at a start."""
        if event.label != START_LABEL:
            return None
        logged = await self.loader.find_in_log(installed, event)
        if logged is None and time.time() < received_at + LOG_LAG_SECONDS:
            raise TryLater(1)
        return logged

    async def _route_once(self, installed: InstalledRepository, event: Event) -> None:
        thread = ThreadKey(event.repository.id, event.number)
        run = await self.store.runs.find(thread)
        if await self.store.seen_events.has(event):
            return
        if _may_matter(event, run) and (loaded := await self.loader.load(installed, event, run)):
            require_prefix = loaded.context.config.require_prefix
            await self.store.repositories.save(installed.model_copy(update={"require_prefix": require_prefix}))
            await self.applier.apply(loaded, route(loaded.context))
        await self.store.seen_events.add(event)
        await self.outbox.send(thread)


def _may_matter(event: Event, run: Checkpoint | None) -> bool:
    """Whether the event is worth a request to GitHub. Most of what happens in a repository is not for Arcus."""
    if isinstance(event, Commented):
        is_reply = run and replied_to(run, event.body, event.at)
        return not event.sender.is_bot and bool(is_reply or parse_commands(event.body))
    if isinstance(event, Reviewed):
        has_live_run = run and not run.ended
        return not event.sender.is_bot and bool(has_live_run or parse_commands(event.body))
    if isinstance(event, PullRequestChanged) and event.sender.is_bot:  # most such pushes are Arcus's own
        return bool(run and run.branch and not run.has_made(event.head_sha))
    if isinstance(event, Closed | Transferred):
        return run is not None
    return True
