"""Applies what the router has decided, and answers the person."""

import asyncio
from dataclasses import replace
from functools import partial

from bot.github.client import RepoClient
from bot.github.outsider_edits import edited_by_outsider
from bot.github.story import take_story
from bot.messages.status import status_text
from bot.services.run_view import load_run_view
from bot.services.service import Service
from bot.store.ids import ThreadKey
from bot.store.outbox import OutboxItem
from handlers import replies
from handlers.context import Decision, EventContext, Reply, Send
from handlers.events import Commented
from stages.framework.artifacts.review import REVIEW
from stages.framework.engine.checkpoint import WaitFor, digest
from stages.framework.engine.manifest import RouteKind
from stages.framework.engine.properties import route_named
from stages.framework.engine.signals import Approve, Rejected, Start, Why

SHOWING_SECONDS = 5


async def carry_out(service: Service, context: EventContext, decisions: list[Decision]) -> None:
    """One reaction if any command took effect, and one reply for all that needs words."""
    event = context.event
    post = partial(service.store.outbox.add, ThreadKey(event.repository.id, event.number))
    words: list[str] = []
    for decision in decisions:
        if isinstance(decision, Send):
            took_effect, said = await _send(service, context, decision)
            words += [said] if said else []
            if took_effect and decision.command and isinstance(event, Commented):
                await post(OutboxItem(name=f"reaction-{event.comment_id}", react_to=event.comment_id))
        elif not isinstance(decision, Reply):
            words += [status_text(await load_run_view(service, context.run))] if context.run else []
        elif decision.once:
            await post(OutboxItem(name=decision.once, text=decision.text), decision.to_stranger)
        else:
            words.append(decision.text)
    if words:
        await post(OutboxItem(name=f"reply-{digest(event.id)[:12]}", text="\n\n".join(dict.fromkeys(words))))


async def _send(service: Service, context: EventContext, send: Send) -> tuple[bool, str]:
    signal, event = send.signal, context.event
    number = signal.number if isinstance(signal, Start) else context.run.number if context.run else event.number
    thread = ThreadKey(event.repository.id, number)
    if isinstance(signal, Start):
        client = service.client(await service.store.repositories.load(thread.repository_id))
        signal = await _with_story(client, context, signal)
        # Asked after the snapshot, so that no edit fits in between.
        if not context.live_run and await edited_by_outsider(client, number, signal.act.at):
            return False, "" if send.quiet else replies.EDITED_SINCE
    if isinstance(signal, Approve):
        await _until_shown(service, thread)
    try:
        await service.signal(thread, signal)
    except Rejected as rejection:
        if rejection.why is Why.REPEATED:
            return True, send.note
        return False, "" if send.quiet else replies.rejected(rejection.why, await service.runs.load(thread))
    return True, send.note


async def _with_story(client: RepoClient, context: EventContext, start: Start) -> Start:
    route = route_named(start.route)
    title, artifacts = await take_story(client, start.number, start.act.at, images=route.builds)
    # What was reviewed and dismissed before stays so, whatever ran on this pull request in between.
    if route.kind in (RouteKind.REVIEW, RouteKind.NOTES_SYNC) and REVIEW in context.artifacts:
        artifacts[REVIEW] = context.artifacts.text(REVIEW)
    return replace(start, title=title, artifacts=artifacts)


async def _until_shown(service: Service, thread: ThreadKey) -> None:
    """A quick reader can answer before the publisher has noted that the wait is on show."""
    for _ in range(SHOWING_SECONDS * 20):
        run = await service.runs.load(thread)
        if not run or all(wait.shown for _, wait in run.waiting_steps(WaitFor.GATE, WaitFor.CONSENT)):
            return
        await asyncio.sleep(0.05)
