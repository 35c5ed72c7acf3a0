"""Events are hints. This asks GitHub how things stand, for the router."""

import asyncio
import base64
from datetime import datetime
from itertools import takewhile

from bot.github.client import WRITERS, RepoClient
from bot.github.errors import GONE, tolerating
from bot.services.service import Service
from handlers.context import EventContext, ThreadState
from handlers.events import (
    Actor,
    Closed,
    Event,
    Labeled,
    Payload,
    Reviewed,
    Transferred,
    Unlabeled,
    label_name,
)
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.properties import route_of
from stages.toolkit.config.load import InvalidConfig, parse_config
from stages.toolkit.config.schema import CONFIG_PATH, RepoConfig


async def look(service: Service, client: RepoClient, event: Event, run: Checkpoint | None) -> EventContext | None:
    may_write, thread, config = await asyncio.gather(
        _may_write(client, event.sender),
        _thread(client, None if isinstance(event, Transferred) else event.number),
        _config(client),
    )
    if thread is None or (
        event.sender.login == (await service.github.identity()).login and not isinstance(event, Closed)
    ):
        return None
    own_issue = run.number if run and run.ended and run.number != event.number else None
    if isinstance(event, Reviewed) and event.state == "changes_requested" and run and may_write:
        event = await _with_line_comments(client, event)
    pull = (
        await client.get(f"pulls/{run.pull_request}")
        if isinstance(event, Closed) and run and run.pull_request
        else None
    )
    return EventContext(
        event=event,
        sender_may_write=may_write,
        thread=thread,
        issue=await _thread(client, own_issue) if own_issue else None,
        run=run,
        run_is_merged=bool(pull and pull["merged"]),
        artifacts=await service.runs.artifacts(run),
        config=config,
        manifest=service.manifest,
        budget_cap_usd=service.settings.run_budget_cap_usd,
        campaign_branch_deleted=bool(
            run and pull and event.on_pull_request and await _campaign_branch_deleted(client, run, pull)
        ),
    )


async def as_logged(client: RepoClient, event: Labeled | Unlabeled) -> Event | None:
    """A webhook gives a label's event neither its id nor its own time. None if the issue's log has no such event."""
    kind = "labeled" if isinstance(event, Labeled) else "unlabeled"
    log = []
    with tolerating(*GONE):
        log = await client.list(f"issues/{event.number}/events")
    for entry in reversed(log):
        by = (entry["actor"] or {}).get("login")
        if (entry["event"], by) == (kind, event.sender.login) and label_name(entry["label"]) == event.label:
            at = datetime.fromisoformat(entry["created_at"])
            return event.model_copy(update={"id": f"{event.repository.id}#{event.number}:{entry['id']}", "at": at})
    return None


async def _may_write(client: RepoClient, sender: Actor) -> bool:
    return not sender.is_bot and await client.permission(sender.login) in WRITERS


async def _thread(client: RepoClient, number: int | None) -> ThreadState | None:
    if number is None:  # it was transferred, and its address now leads to another repository, or nowhere
        return ThreadState(open=False, labels=frozenset())
    issue = await client.get_or_none(f"issues/{number}")
    return ThreadState(issue["state"] == "open", frozenset(map(label_name, issue["labels"]))) if issue else None


async def _campaign_branch_deleted(client: RepoClient, run: Checkpoint, pull: Payload) -> bool:
    """It is the head of a campaign's own pull request, and the base of a child's."""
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
    # One deletion closes many, and the branch may be back before the last of them is heard of.
    events = [event["event"] for event in await client.list(f"issues/{pull['number']}/events")]
    since_open = set(takewhile(lambda name: name != "reopened", reversed(events)))
    return any(f"{side}_ref_deleted" in since_open for side in sides)


async def _config(client: RepoClient) -> RepoConfig:
    """From the default branch. If it is invalid the defaults hold here, and `scaffold` reports it."""
    file = await client.get_or_none(f"contents/{CONFIG_PATH}")
    content = file.get("content", "") if isinstance(file, dict) else ""
    try:
        return parse_config(base64.b64decode(content).decode("utf-8-sig", errors="replace"))
    except InvalidConfig:
        return RepoConfig()


async def _with_line_comments(client: RepoClient, event: Reviewed) -> Reviewed:
    comments = await client.list(f"pulls/{event.number}/comments")
    own = [comment for comment in comments if comment["pull_request_review_id"] == event.review_id]
    notes = [f"On {comment['path']}, line {comment.get('line') or 1}: {comment['body']}" for comment in own]
    return event.model_copy(update={"body": "\n\n".join([event.body, *notes]).strip()})
