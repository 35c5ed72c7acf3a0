"""Manages a campaign's children: starts and retargets them, and tells the campaign when all are delivered."""

import contextlib
from functools import partial

from bot.github.errors import GitHubRefused
from bot.messages.campaign import campaign_problems
from bot.publisher.campaign_branch import ensure_campaign_branch, merge_green_children
from bot.publisher.context import PublishContext
from bot.publisher.issues import file_children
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
    """Returns the seconds until the next check, if something may change without a signal to this run."""
    run, campaign = context.run, context.view.artifacts.campaign
    if run.state is State.CANCELLED:
        await _cancel_children(context)
    if run.state is State.FINISHED and route_of(run).is_campaign:
        await _close_issue(context, run.number)
    if run.state is not State.ACTIVE or not run.waiting_steps(WaitFor.CHILDREN) or not run.branch:
        return None

    await file_children(context)
    base = await ensure_campaign_branch(context)
    children = context.view.children
    for child, branch in startable(campaign, children, base):
        await _start_child(context, child, branch)
    for stacked, branch in to_retarget(children):
        await context.signal_other(stacked.number, requests.steward(context.act(f"retarget-{branch}"), base=branch))
    checks_pending = campaign.landing == "deep" and await merge_green_children(context, base)
    for child_run in children.values():
        if child_state(child_run) == "delivered":
            await _close_issue(context, child_run.number)
    await _report_problems(context)
    if not undelivered(campaign, children):
        await context.signal(Rerun(context.act(f"delivered-{run.version}"), stage_with(Trait.DELEGATES)))
    # A child that was running before it joined this campaign does not report to it.
    has_silent_child = any(child.parent != run.number and not child.ended for child in children.values())
    return LOOK_AGAIN_SECONDS if checks_pending or has_silent_child else None


async def _report_problems(context: PublishContext) -> None:
    run = context.run
    for name, text in campaign_problems(context.view).items():
        await context.comment_once(run.number, f"{name}-{run.attempt}", text)


async def _cancel_children(context: PublishContext) -> None:
    number = context.run.number
    cancel = Cancel(context.act("cancel"), f"#{number}, which this is part of, was cancelled")
    for child in context.view.children.values():
        if child.parent == number:
            await context.signal_other(child.number, cancel)


async def report_to_parent(context: PublishContext) -> None:
    """Wake the campaign that this run is a child of, when the run's state or base has changed."""
    run = context.run
    if run.parent:
        news = (child_state(run), run.branch and run.branch.base)
        await context.if_changed("parent knows", news, partial(context.signal_other, run.parent, Tick()))


async def _start_child(context: PublishContext, child: CampaignChild, base: str) -> None:
    run, artifacts = context.run, context.view.artifacts
    number = issue_of(run, child)
    assert number, "children are filed before any starts"
    inherited = {STORY: child_story(run, artifacts, child)}
    if NORTH_STAR in artifacts:
        inherited[NORTH_STAR] = artifacts.text(NORTH_STAR)
    inherited |= artifacts.story_images
    route, options = starting_route(RouteKind.CHANGE), child_options(run, artifacts, child, base)
    start = Start(
        context.act("start"),
        run.repository_id,
        number,
        route,
        title=child.title,
        requested=options,
        artifacts=inherited,
    )

    issue = await context.client.get_or_none(f"issues/{number}")
    is_here = issue and issue["html_url"] == f"{context.view.repository_url}/issues/{number}"
    if is_here and issue["state"] == "open":
        await context.signal_other(number, start)
        return
    # It gets a run that is cancelled before any job is queued, so that every lost child looks the same.
    with contextlib.suppress(Rejected):
        await context.store.runs.apply(ThreadKey(run.repository_id, number), start)
    fate = "closed" if is_here else "transferred or deleted"
    await context.signal_other(number, Cancel(context.act("gone"), f"the issue was {fate}"))
    await context.signal(Tick())


async def _close_issue(context: PublishContext, number: int) -> None:
    """Close an issue as completed. GitHub does that itself only for a merge into the default branch."""

    async def write() -> None:
        issue = await context.client.get_or_none(f"issues/{number}")
        if issue and issue["state"] == "open":
            with contextlib.suppress(GitHubRefused):  # it has been moved out of reach
                await context.client.write(
                    "PATCH", f"issues/{number}", {"state": "closed", "state_reason": "completed"}
                )

    await context.once(f"closed {number}", write)
