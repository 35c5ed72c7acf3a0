"""Conducts a campaign's children: starts them, moves a stack along, and says when one is lost or all are in."""

import contextlib
from functools import partial

from bot.github.errors import GitHubRefused
from bot.messages import campaign as words
from bot.publisher.context import PublishContext
from bot.publisher.issues import file_children
from bot.publisher.landing import keep_campaign_branch, merge_green_children
from bot.store.ids import ThreadKey
from stages.campaign.schedule import child_options, child_story, startable, to_retarget
from stages.framework.artifacts.access import STORY
from stages.framework.artifacts.campaign import CampaignChild
from stages.framework.artifacts.north_star import NORTH_STAR
from stages.framework.engine.checkpoint import State, WaitFor
from stages.framework.engine.manifest import RouteKind, Trait
from stages.framework.engine.properties import route_of, stage_with, starting_route
from stages.framework.engine.signals import Cancel, Rejected, Rerun, Start, Tick
from stages.framework.runtime.children import child_state, issue_of, undelivered
from stages.interrupts import requests

LOOK_AGAIN_SECONDS = 60


async def advance_campaign(context: PublishContext) -> float | None:
    """If something will change without a word to this run, the seconds until it should look again."""
    run, campaign = context.run, context.view.artifacts.campaign
    if run.state is State.CANCELLED:
        for own in context.view.children.values():
            if own.parent == run.number:
                await context.signal_other(
                    own.number, Cancel(context.act("cancel"), f"#{run.number}, which this is part of, was cancelled")
                )
    if run.state is State.FINISHED and route_of(run).is_campaign:
        await _close(context, run.number)
    if run.state is not State.ACTIVE or not run.waiting_steps(WaitFor.CHILDREN) or not run.branch:
        return None

    await file_children(context)
    base = await keep_campaign_branch(context)
    children = context.view.children
    for child, branch in startable(campaign, children, base):
        await _start(context, child, branch)
    for stacked, branch in to_retarget(children):
        await context.signal_other(stacked.number, requests.steward(context.act(f"retarget-{branch}"), base=branch))
    checks_pending = campaign.landing == "deep" and await merge_green_children(context, base)
    for delivered in [child for child in children.values() if child_state(child) == "delivered"]:
        await _close(context, delivered.number)
    for name, text in words.campaign_problems(context.view).items():
        await context.comment_once(run.number, f"{name}-{run.attempt}", text)
    if not undelivered(campaign, children):
        await context.signal(Rerun(context.act(f"delivered-{run.version}"), stage_with(Trait.DELEGATES)))
    unheard = any(child.parent != run.number and not child.ended for child in children.values())
    return LOOK_AGAIN_SECONDS if checks_pending or unheard else None


async def report_to_parent(context: PublishContext) -> None:
    run = context.run
    if run.parent:
        news = (child_state(run), run.branch and run.branch.base)
        await context.if_changed("parent knows", news, partial(context.signal_other, run.parent, Tick()))


async def _start(context: PublishContext, child: CampaignChild, base: str) -> None:
    run, artifacts = context.run, context.view.artifacts
    number = issue_of(run, child)
    assert number, "children are filed before any starts"
    issue = await context.client.get_or_none(f"issues/{number}")
    here = issue and issue["html_url"] == f"{context.view.repository_url}/issues/{number}"
    options, inherited = child_options(run, artifacts, child, base), {STORY: child_story(run, artifacts, child)}
    inherited |= {NORTH_STAR: artifacts.text(NORTH_STAR)} if NORTH_STAR in artifacts else {}
    inherited |= artifacts.story_images
    route = starting_route(RouteKind.CHANGE)
    start = Start(context.act("start"), run.repository_id, number, route, False, child.title, options, inherited)
    if here and issue["state"] == "open":
        await context.signal_other(number, start)
        return
    # It gets a run that is cancelled before any job is queued, so that every lost child looks the same.
    with contextlib.suppress(Rejected):
        await context.store.runs.apply(ThreadKey(run.repository_id, number), start)
    await context.signal_other(
        number, Cancel(context.act("gone"), f"the issue was {'closed' if here else 'transferred or deleted'}")
    )
    await context.signal(Tick())


async def _close(context: PublishContext, number: int) -> None:
    """A merge closes an issue only if it is into the default branch."""

    async def write() -> None:
        issue = await context.client.get_or_none(f"issues/{number}")
        if issue and issue["state"] == "open":
            with contextlib.suppress(GitHubRefused):  # it has been moved out of reach
                await context.client.write(
                    "PATCH", f"issues/{number}", {"state": "closed", "state_reason": "completed"}
                )

    await context.once(f"closed {number}", write)
