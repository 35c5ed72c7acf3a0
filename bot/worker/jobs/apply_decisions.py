"""Applies the router's decisions about an event from GitHub, and puts the responses in the outbox."""

import asyncio
from dataclasses import dataclass, replace

from bot.github.client import GitHubApp, RepoClient
from bot.github.outsider_edits import edited_by_outsider
from bot.github.story import take_story
from bot.messages.status import status_text
from bot.services.decisions import CannotSend, CommandAccepted, apply_decisions
from bot.services.dispatcher import Dispatcher
from bot.services.run_view import RunViews
from bot.store.ids import ThreadKey
from bot.store.outbox import Outbox, OutboxItem
from bot.worker.jobs.load_event import LoadedEvent
from handlers import replies
from handlers.context import Decision
from handlers.events import Commented
from stages.framework.artifacts.review import REVIEW
from stages.framework.engine.checkpoint import Checkpoint, WaitFor, digest
from stages.framework.engine.manifest import RouteKind
from stages.framework.engine.properties import route_named
from stages.framework.engine.signals import Approve, PersonSignal, Start

SHOWING_SECONDS = 5  # the longest that an approval waits for the publisher


@dataclass(frozen=True)
class DecisionApplier:
    github: GitHubApp
    dispatcher: Dispatcher
    outbox: Outbox
    views: RunViews

    async def apply(self, loaded: LoadedEvent, decisions: list[Decision]) -> None:
        """The person gets one reaction if any command took effect, and one reply for all that needs words."""
        event = loaded.context.event
        thread = ThreadKey(event.repository.id, event.number)
        host = _EventHost(loaded, self.github.client(loaded.installed), self.dispatcher, self.views)
        texts = []
        async for response in apply_decisions(decisions, host):
            if isinstance(response, CommandAccepted):
                if isinstance(event, Commented):
                    reaction = OutboxItem(name=f"reaction-{event.comment_id}", react_to=event.comment_id)
                    await self.outbox.add(thread, reaction)
            elif response.once:
                await self.outbox.add(thread, OutboxItem(name=response.once, text=response.text), response.to_stranger)
            elif response.text not in texts:
                texts.append(response.text)
        if texts:
            await self.outbox.add(thread, OutboxItem(name=f"reply-{digest(event.id)[:12]}", text="\n\n".join(texts)))


@dataclass(frozen=True)
class _EventHost:
    """The `DecisionHost` for one event."""

    loaded: LoadedEvent
    client: RepoClient
    dispatcher: Dispatcher
    views: RunViews

    async def send(self, signal: PersonSignal) -> None:
        if isinstance(signal, Start):
            signal = await self._with_story(signal)
            # This asks GitHub after the story is taken, so that no edit fits in between.
            is_new_run = not self.loaded.context.live_run
            if is_new_run and await edited_by_outsider(self.client, signal.number, signal.act.at):
                raise CannotSend(replies.EDITED_SINCE)
        if isinstance(signal, Approve):
            await self._wait_until_shown(signal)
        await self.dispatcher.send(self._thread_for(signal), signal)

    async def run_for(self, signal: PersonSignal) -> Checkpoint | None:
        return await self.dispatcher.runs.load(self._thread_for(signal))

    async def status(self) -> str:
        run = self.loaded.context.run
        return status_text(await self.views.load(run)) if run else ""

    def _thread_for(self, signal: PersonSignal) -> ThreadKey:
        event, run = self.loaded.context.event, self.loaded.context.run
        if isinstance(signal, Start):
            return ThreadKey(event.repository.id, signal.number)
        return ThreadKey(event.repository.id, run.number if run else event.number)

    async def _with_story(self, start: Start) -> Start:
        route, earlier = route_named(start.route), self.loaded.context.artifacts
        issue = self.loaded.issues.get(start.number) or await self.client.get(f"issues/{start.number}")
        artifacts = await take_story(self.client, issue, start.act.at, images=route.builds)
        # Findings that were dismissed stay dismissed, whatever ran on this pull request in between.
        if route.kind in (RouteKind.REVIEW, RouteKind.NOTES_SYNC) and REVIEW in earlier:
            artifacts[REVIEW] = earlier.text(REVIEW)
        return replace(start, title=issue["title"], artifacts=artifacts)

    async def _wait_until_shown(self, approval: Approve) -> None:
        """Wait for the publisher to record that it has shown the gate. A quick reader can approve before that."""
        for _ in range(SHOWING_SECONDS * 20):
            run = await self.run_for(approval)
            if not run or all(wait.shown for _, wait in run.waiting_steps(WaitFor.GATE, WaitFor.CONSENT)):
                return
            await asyncio.sleep(0.05)
