"""The route job: asks GitHub how things stand, calls the router, and applies what it answers."""

import asyncio
import base64
from dataclasses import replace
from itertools import takewhile
from typing import Any
from urllib.parse import quote

from bot.github.client import WRITERS, GitHubUnavailable, RepoClient
from bot.github.publishing.letters import send_letters
from bot.github.story import take_story
from bot.github.views.status import status_text
from bot.jobs.scene import load_scene
from bot.jobs.service import Service
from bot.jobs.stir import stir_runs
from bot.queue import TryLater
from bot.store.keys import ThreadKey
from bot.store.outbox import Letter, Outbox
from bot.store.runs import Home
from handlers import replies
from handlers.comment_parser import parse_commands
from handlers.events import (
    Closed,
    Commented,
    Event,
    Payload,
    PullRequestChanged,
    Reviewed,
    Transferred,
    label_name,
    parse_event,
)
from handlers.router import route
from handlers.situation import Decision, Reply, Send, Situation, Thread
from handlers.stirs import parse_stir
from stages.config import CONFIG_PATH, RepoConfig
from stages.config_file import InvalidConfig, parse_config
from stages.documents.dossier import STORY
from stages.documents.review import REVIEW
from stages.engine.checkpoint import Checkpoint, WaitFor, digest
from stages.engine.signals import Approve, Rejected, Start, Why

SHOWING_SECONDS = 5


async def route_event(service: Service, payload: Payload) -> None:
    try:
        if event := parse_event(payload):
            await _route(service, event)
        if stir := parse_stir(payload):
            await stir_runs(service, stir)
    except GitHubUnavailable as error:
        raise TryLater(error.retry_after) from error


async def _route(service: Service, event: Event) -> None:
    thread = ThreadKey(event.repository.id, event.number)
    redis: Any = service.redis
    run = await service.runs.find(thread)
    if await redis.sismember(thread.key("routed"), event.id) or not _may_matter(event, run):
        return
    home = Home(installation_id=event.installation_id, repository=event.repository)
    if situation := await _look(service, service.client(home), event, run):
        await service.runs.save_home(home.model_copy(update={"require_prefix": situation.config.require_prefix}))
        await _carry_out(service, situation, route(situation))
    await redis.sadd(thread.key("routed"), event.id)
    await send_letters(service, thread)


def _may_matter(event: Event, run: Checkpoint | None) -> bool:
    """Most of a repository's talk has nothing to do with Arcus, and should cost no request."""
    if isinstance(event, Commented | Reviewed):
        return not event.sender.is_bot and bool((run and not run.ended) or parse_commands(event.body))
    if isinstance(event, PullRequestChanged) and event.sender.is_bot:  # most such pushes are Arcus's own
        return bool(run and run.branch and event.head_sha not in (run.branch.pushed, run.branch.head))
    return run is not None or not isinstance(event, Closed | Transferred)


async def _look(service: Service, client: RepoClient, event: Event, run: Checkpoint | None) -> Situation | None:
    permission, thread, config = await asyncio.gather(
        client.permission(event.sender.login),
        _thread(client, None if isinstance(event, Transferred) else event.number),
        _config(client),
    )
    if thread is None or (
        event.sender.login == (await service.github.identity()).login and not isinstance(event, Closed)
    ):
        return None
    own_issue = run.number if run and run.ended and run.number != event.number else None
    if isinstance(event, Reviewed) and event.state == "changes_requested" and run and permission in WRITERS:
        event = await _with_line_comments(client, event)
    pull = (
        await client.get(f"pulls/{run.pull_request}")
        if isinstance(event, Closed) and run and run.pull_request
        else None
    )
    return Situation(
        event=event,
        sender_may_write=permission in WRITERS,
        thread=thread,
        issue=await _thread(client, own_issue) if own_issue else None,
        run=run,
        run_is_merged=bool(pull and pull["merged"]),
        dossier=await service.runs.dossier(run),
        config=config,
        manifest=service.manifest,
        budget_cap_usd=service.settings.run_budget_cap_usd,
        campaign_branch_deleted=bool(
            run and pull and event.on_pull_request and await _campaign_branch_deleted(client, run, pull)
        ),
    )


async def _thread(client: RepoClient, number: int | None) -> Thread | None:
    if number is None:  # it was transferred, and its address now leads to another repository, or nowhere
        return Thread(open=False, labels=frozenset())
    issue = await client.get_or_none(f"issues/{number}")
    return Thread(issue["state"] == "open", frozenset(map(label_name, issue["labels"]))) if issue else None


async def _campaign_branch_deleted(client: RepoClient, run: Checkpoint, pull: Payload) -> bool:
    """It is the head of a campaign's own pull request, and the base of a child's."""
    sides = ["head"] * (run.route in ("campaign", "compound")) + ["base"] * ("parent" in run.requested)
    if pull["merged"] or not sides:
        return False
    for side in sides:
        if await client.get_or_none(f"git/ref/heads/{quote(pull[side]['ref'])}") is None:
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


async def _carry_out(service: Service, situation: Situation, decisions: list[Decision]) -> None:
    """One reaction if any command took effect, and one reply for all that needs words."""
    event = situation.event
    outbox = Outbox(service.redis, ThreadKey(event.repository.id, event.number))
    words: list[str] = []
    for decision in decisions:
        if isinstance(decision, Send):
            took_effect, said = await _send(service, situation, decision)
            words += [said] if said else []
            if took_effect and decision.command and isinstance(event, Commented):
                await outbox.post(Letter(name=f"reaction-{event.comment_id}", react_to=event.comment_id))
        elif not isinstance(decision, Reply):
            words += [status_text(await load_scene(service, situation.run))] if situation.run else []
        elif decision.once:
            await outbox.post(Letter(name=decision.once, text=decision.text), decision.to_stranger)
        else:
            words.append(decision.text)
    if words:
        await outbox.post(Letter(name=f"reply-{digest(event.id)[:12]}", text="\n\n".join(dict.fromkeys(words))))


async def _send(service: Service, situation: Situation, send: Send) -> tuple[bool, str]:
    signal, event = send.signal, situation.event
    number = signal.number if isinstance(signal, Start) else situation.run.number if situation.run else event.number
    thread = ThreadKey(event.repository.id, number)
    if isinstance(signal, Start):
        signal = await _with_story(service, situation, signal)
    if isinstance(signal, Approve):
        await _until_shown(service, thread)
    try:
        await service.signal(thread, signal)
    except Rejected as rejection:
        if rejection.why is Why.REPEATED:
            return True, send.note
        return False, "" if send.quiet else replies.rejected(rejection.why, await service.runs.load(thread))
    return True, send.note


async def _with_story(service: Service, situation: Situation, start: Start) -> Start:
    client = service.client(await service.runs.home(start.repository_id))
    title, story = await take_story(client, start.number, start.act.at)
    artifacts = {STORY: story}
    # What was reviewed and dismissed before stays so, whatever ran on this pull request in between.
    if start.route in ("review", "sync") and REVIEW in situation.dossier:
        artifacts[REVIEW] = situation.dossier.text(REVIEW)
    return replace(start, title=title, artifacts=artifacts)


async def _until_shown(service: Service, thread: ThreadKey) -> None:
    """A quick reader can answer before the publisher has noted that the wait is on show."""
    for _ in range(SHOWING_SECONDS * 20):
        run = await service.runs.load(thread)
        if not run or all(wait.shown for _, wait in run.waiting_steps(WaitFor.GATE, WaitFor.CONSENT)):
            return
        await asyncio.sleep(0.05)
