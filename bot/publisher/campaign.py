"""Conducts a campaign's children: starts them, moves a stack along, and says when one is lost or all are in."""

import contextlib
from functools import partial

from bot.github.errors import GitHubRefused
from bot.messages import campaign as words
from bot.publisher.context import Desk
from bot.publisher.issues import file_children
from bot.publisher.landing import keep_campaign_branch, merge_green_children
from bot.store.keys import ThreadKey
from stages.campaign.schedule import child_options, child_story, startable, to_retarget
from stages.framework.artifacts.access import STORY
from stages.framework.artifacts.campaign import Child
from stages.framework.artifacts.north_star import NORTH_STAR
from stages.framework.engine.checkpoint import State, WaitFor
from stages.framework.engine.signals import Cancel, Interrupt, Rejected, Rerun, Start, Tick
from stages.framework.runtime.children import issue_of, phase_of, undelivered

LOOK_AGAIN_SECONDS = 60


async def conduct(desk: Desk) -> float | None:
    """If something will change without a word to this run, the seconds until it should look again."""
    run, campaign = desk.run, desk.scene.dossier.campaign
    if run.state is State.CANCELLED:
        for own in desk.scene.children.values():
            if own.parent == run.number:
                await desk.tell(
                    own.number, Cancel(desk.act("cancel"), f"#{run.number}, which this is part of, was cancelled")
                )
    if run.state is State.FINISHED and run.step_of("delegate"):
        await _close(desk, run.number)
    if run.state is not State.ACTIVE or not run.waiting_steps(WaitFor.CHILDREN) or not run.branch:
        return None

    await file_children(desk)
    base = await keep_campaign_branch(desk)
    children = desk.scene.children
    for child, branch in startable(campaign, children, base):
        await _start(desk, child, branch)
    for stacked, branch in to_retarget(children):
        await desk.tell(stacked.number, Interrupt(desk.act(f"retarget-{branch}"), "steward", {"base": branch}))
    checks_pending = campaign.landing == "deep" and await merge_green_children(desk, base)
    for delivered in [child for child in children.values() if phase_of(child) == "delivered"]:
        await _close(desk, delivered.number)
    for name, text in words.troubles(desk.scene).items():
        await desk.say_once(run.number, f"{name}-{run.attempt}", text)
    if not undelivered(campaign, children):
        await desk.signal(Rerun(desk.act(f"delivered-{run.version}"), "delegate"))
    unheard = any(child.parent != run.number and not child.ended for child in children.values())
    return LOOK_AGAIN_SECONDS if checks_pending or unheard else None


async def report_to_parent(desk: Desk) -> None:
    run = desk.run
    if run.parent:
        news = (phase_of(run), run.branch and run.branch.base)
        await desk.if_changed("parent knows", news, partial(desk.tell, run.parent, Tick()))


async def _start(desk: Desk, child: Child, base: str) -> None:
    run, dossier = desk.run, desk.scene.dossier
    number = issue_of(run, child)
    assert number, "children are filed before any starts"
    issue = await desk.client.get_or_none(f"issues/{number}")
    here = issue and issue["html_url"] == f"{desk.scene.repository_url}/issues/{number}"
    options, artifacts = child_options(run, dossier, child, base), {STORY: child_story(run, dossier, child)}
    artifacts |= {NORTH_STAR: dossier.text(NORTH_STAR)} if NORTH_STAR in dossier else {}
    artifacts |= dossier.story_images
    start = Start(desk.act("start"), run.repository_id, number, "story", False, child.title, options, artifacts)
    if here and issue["state"] == "open":
        await desk.tell(number, start)
        return
    # It gets a run that is cancelled before any job is queued, so that every lost child looks the same.
    with contextlib.suppress(Rejected):
        await desk.service.runs.apply(ThreadKey(run.repository_id, number), start)
    await desk.tell(number, Cancel(desk.act("gone"), f"the issue was {'closed' if here else 'transferred or deleted'}"))
    await desk.signal(Tick())


async def _close(desk: Desk, number: int) -> None:
    """A merge closes an issue only if it is into the default branch."""

    async def write() -> None:
        issue = await desk.client.get_or_none(f"issues/{number}")
        if issue and issue["state"] == "open":
            with contextlib.suppress(GitHubRefused):  # it has been moved out of reach
                await desk.client.write("PATCH", f"issues/{number}", {"state": "closed", "state_reason": "completed"})

    await desk.if_changed(f"closed {number}", True, write)
