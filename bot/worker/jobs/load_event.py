"""Asks GitHub for all that the router needs to decide on an event. The event itself may be out of date."""

import asyncio
import base64
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile

from bot.github.client import WRITERS, GitHubApp, RepoClient
from bot.github.errors import GONE, tolerating
from bot.store.repositories import InstalledRepository
from bot.store.runs import Runs
from handlers.context import EventContext, ThreadState
from handlers.events import Actor, Closed, Event, Labeled, Reviewed, Transferred, Unlabeled, label_name
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.manifest import Manifest
from stages.framework.engine.properties import route_of
from stages.toolkit.base.json_object import Json
from stages.toolkit.config.load import InvalidConfig, parse_config
from stages.toolkit.config.schema import CONFIG_PATH, RepoConfig


@dataclass(frozen=True)
class LoadedEvent:
    context: EventContext
    installed: InstalledRepository
    issues: dict[int, Json]  # those that were fetched for the context, by number


@dataclass(frozen=True)
class EventLoader:
    github: GitHubApp
    runs: Runs
    manifest: Manifest
    budget_cap_usd: float

    async def load(self, installed: InstalledRepository, event: Event, run: Checkpoint | None) -> LoadedEvent | None:
        """None if there is nothing to decide: the thread is deleted, or the event is Arcus's own doing."""
        client = self.github.client(installed)
        issues: dict[int, Json] = {}

        async def thread_state(number: int) -> ThreadState | None:
            if isinstance(event, Transferred) and number == event.number:  # its address leads elsewhere, or nowhere
                return ThreadState(open=False, labels=frozenset())
            if not (issue := await client.get_or_none(f"issues/{number}")):
                return None
            issues[number] = issue
            return ThreadState(issue["state"] == "open", frozenset(map(label_name, issue["labels"])))

        may_write, thread, config = await asyncio.gather(
            _may_write(client, event.sender), thread_state(event.number), _config(client)
        )
        if thread is None or await self._is_own(event):
            return None
        if isinstance(event, Reviewed) and event.state == "changes_requested" and run and may_write:
            event = await _with_line_comments(client, event)

        issue_of_ended_run = None
        if run and run.ended and run.number != event.number:
            issue_of_ended_run = await thread_state(run.number)
        is_merged = branch_deleted = False
        if isinstance(event, Closed) and run and run.pull_request:
            pull = await client.get(f"pulls/{run.pull_request}")
            is_merged = pull["merged"]
            branch_deleted = event.on_pull_request and await _campaign_branch_deleted(client, run, pull)

        context = EventContext(
            event=event,
            sender_may_write=may_write,
            thread=thread,
            issue=issue_of_ended_run,
            run=run,
            run_is_merged=is_merged,
            artifacts=await self.runs.artifacts(run),
            config=config,
            manifest=self.manifest,
            budget_cap_usd=self.budget_cap_usd,
            campaign_branch_deleted=branch_deleted,
        )
        return LoadedEvent(context, installed, issues)

    async def find_in_log(self, installed: InstalledRepository, event: Labeled | Unlabeled) -> Event | None:
        """The event with the id and time that the issue's log gives it, which a label's webhook lacks."""
        kind = "labeled" if isinstance(event, Labeled) else "unlabeled"
        entries = []
        with tolerating(*GONE):
            entries = await self.github.client(installed).list(f"issues/{event.number}/events")
        for entry in reversed(entries):
            by = (entry["actor"] or {}).get("login")
            if (entry["event"], by) == (kind, event.sender.login) and label_name(entry["label"]) == event.label:
                at = datetime.fromisoformat(entry["created_at"])
                return event.model_copy(update={"id": f"{event.repository.id}#{event.number}:{entry['id']}", "at": at})
        return None

    async def _is_own(self, event: Event) -> bool:
        """A closing counts whoever did it, since Arcus merges a campaign's children itself."""
        return event.sender.login == (await self.github.identity()).login and not isinstance(event, Closed)


async def _may_write(client: RepoClient, sender: Actor) -> bool:
    return not sender.is_bot and await client.permission(sender.login) in WRITERS


async def _campaign_branch_deleted(client: RepoClient, run: Checkpoint, pull: Json) -> bool:
    """Whether GitHub closed this pull request because a campaign's branch was deleted.

    That branch is the head of the campaign's own pull request, and the base of a child's.
    """
    sides = []
    if route_of(run).is_campaign:
        sides.append("head")
    if run.parent:
        sides.append("base")
    if pull["merged"] or not sides:
        return False
    for side in sides:
        if await client.branch_tip(pull[side]["ref"]) is None:
            return True
    # One deletion closes many pull requests, and the branch may be back before the last of those events is routed.
    events = [event["event"] for event in await client.list(f"issues/{pull['number']}/events")]
    since_reopened = set(takewhile(lambda name: name != "reopened", reversed(events)))
    return any(f"{side}_ref_deleted" in since_reopened for side in sides)


async def _config(client: RepoClient) -> RepoConfig:
    """The configuration on the default branch. If it is invalid the defaults hold, and the first step reports it."""
    file = await client.get_or_none(f"contents/{CONFIG_PATH}")
    content = file.get("content", "") if isinstance(file, dict) else ""
    try:
        return parse_config(base64.b64decode(content).decode("utf-8-sig", errors="replace"))
    except InvalidConfig:
        return RepoConfig()


async def _with_line_comments(client: RepoClient, event: Reviewed) -> Reviewed:
    """The review, with its comments on lines added to its body."""
    comments = await client.list(f"pulls/{event.number}/comments")
    own = [comment for comment in comments if comment["pull_request_review_id"] == event.review_id]
    notes = [f"On {comment['path']}, line {comment.get('line') or 1}: {comment['body']}" for comment in own]
    return event.model_copy(update={"body": "\n\n".join([event.body, *notes]).strip()})
