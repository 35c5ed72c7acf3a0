"""The route job: asks GitHub how things stand, calls the router, and applies what it answers."""

import time

import structlog

from bot.github.errors import GitHubUnavailable
from bot.publisher.outbox import send_letters
from bot.services.service import Service
from bot.store.ids import ThreadKey
from bot.store.poll_schedule import INSTALLATIONS
from bot.store.queue import TryLater
from bot.store.repositories import InstalledRepository
from bot.worker.allowed_owners import is_allowed
from bot.worker.jobs.apply_decisions import carry_out
from bot.worker.jobs.load_event import as_logged, look
from bot.worker.jobs.recheck import stir_runs
from bot.worker.jobs.restore import restore_runs
from handlers.commands.parser import parse_commands
from handlers.events import (
    LIFECYCLE,
    START_LABEL,
    Closed,
    Commented,
    Event,
    Labeled,
    Payload,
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

log = structlog.get_logger()

LOG_LAG_SECONDS = 10  # after that, a label that its issue's log lacks is left to the polls


async def route_event(service: Service, payload: Payload) -> None:
    if not payload.get("polled"):
        await service.store.polls.note_webhook()
    if payload["event"] in LIFECYCLE:
        return await service.store.polls.run_soon(INSTALLATIONS)
    event, stir = parse_event(payload), parse_recheck(payload)
    if not (about := event or stir):
        return None
    home = InstalledRepository(installation_id=about.installation_id, repository=about.repository)
    try:
        if not await is_allowed(service, owner := home.repository.full_name.partition("/")[0]):
            log.warning("ignored: to serve this owner, add it to ARCUS_ALLOWED_OWNERS", owner=owner)
            return None
        await restore_runs(service, home)
        if event and (event := await _identified(service, home, event, payload["received_at"])):
            await _route_once(service, home, event)
        if stir:
            await stir_runs(service, stir)
    except GitHubUnavailable as error:
        raise TryLater(error.retry_after) from error


async def _identified(service: Service, home: InstalledRepository, event: Event, received_at: float) -> Event | None:
    if not isinstance(event, Labeled | Unlabeled):
        return event
    if event.label != START_LABEL:  # the others count as they stand when a run starts
        return None
    logged = await as_logged(service.client(home), event)
    if logged is None and time.time() < received_at + LOG_LAG_SECONDS:
        raise TryLater(1)
    return logged


async def _route_once(service: Service, home: InstalledRepository, event: Event) -> None:
    thread = ThreadKey(event.repository.id, event.number)
    heard, run = service.store.seen_events, await service.runs.find(thread)
    if await heard.has(event):
        return
    if _may_matter(event, run) and (context := await look(service, service.client(home), event, run)):
        await service.store.repositories.save(home.model_copy(update={"require_prefix": context.config.require_prefix}))
        await carry_out(service, context, route(context))
    await heard.add(event)
    await send_letters(service, thread)


def _may_matter(event: Event, run: Checkpoint | None) -> bool:
    """Most of a repository's talk has nothing to do with Arcus, and should cost no request."""
    if isinstance(event, Commented):
        is_reply = run and replied_to(run, event.body, event.at)
        return not event.sender.is_bot and bool(is_reply or parse_commands(event.body))
    if isinstance(event, Reviewed):
        return not event.sender.is_bot and bool((run and not run.ended) or parse_commands(event.body))
    if isinstance(event, PullRequestChanged) and event.sender.is_bot:  # most such pushes are Arcus's own
        return bool(run and run.branch and not run.has_made(event.head_sha))
    return run is not None or not isinstance(event, Closed | Transferred)
