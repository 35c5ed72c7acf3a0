"""Handles what happens to a pull request: reviews, pushes, the checks' buttons, merging and closing."""

from handlers import on_comment, replies
from handlers.context import Decision, EventContext, Reply, Send
from handlers.events import ButtonClicked, PullRequestChanged, Reviewed
from stages.delivery.merged import after_merge
from stages.framework.engine.checkpoint import WaitFor
from stages.framework.engine.manifest import RouteKind, Trait
from stages.framework.engine.params import CommandParams
from stages.framework.engine.properties import route_of, stage_with, starting_route
from stages.framework.engine.signals import (
    Approve,
    Cancel,
    Rerun,
    Resume,
    Start,
    Wake,
)
from stages.interrupts import requests

APPROVE_BUTTON = "approve"


def closed(context: EventContext) -> list[Decision]:
    event, run, act = context.event, context.live_run, context.act()
    if run is None or context.thread.open:
        return []
    if context.campaign_branch_deleted:  # the campaign restores it
        return [Send(Wake(act), quiet=True)]
    if not context.run_is_merged:
        what = "pull request" if event.on_pull_request else "issue"
        return [Send(Cancel(act, f"{event.sender.login} closed the {what}"), quiet=True)]
    return [Send(after_merge(run, act), quiet=True)]


def reviewed(context: EventContext, event: Reviewed) -> list[Decision]:
    commands = on_comment.handle_commands(context, event.body)
    run = context.live_run
    if commands or run is None or not (run.branch and run.branch.writable):
        return commands
    if event.state == "changes_requested":
        if not event.body.strip():
            return []
        params = CommandParams(by=event.sender.login, text=event.body, thread=event.number)
        return [Send(requests.revise(context.act(), params), quiet=True)]
    gates = {step.gate: wait for step, wait in run.waiting_steps(WaitFor.GATE) if step.gate}
    if event.state != "approved" or not gates:
        return []
    for name in gates:
        if context.manifest.gate[name].review_approves:
            return [Send(Approve(context.act(), only_gate=name))] if context.sender_may_write else []
    gate, wait = next(iter(gates.items()))
    return [Reply(replies.review_passes_no_such_gate(gate), once=f"review-{wait.id}")]


def changed(context: EventContext, event: PullRequestChanged) -> list[Decision]:
    run, act = context.live_run, context.act()
    if run is None:
        if not context.config.review.auto or event.draft or not context.thread.open:
            return []
        return [Send(_start_review(context, event.number), quiet=True)]
    if event.action != "synchronize" or (run.branch and event.head_sha == run.branch.pushed):
        return []
    if route_of(run).is_review or run.branch is None:
        return [Send(Rerun(act, stage_with(Trait.READS_BASE)), quiet=True)]
    return [Send(requests.pushed(act), quiet=True)]


def clicked(context: EventContext, event: ButtonClicked) -> list[Decision]:
    if event.identifier != APPROVE_BUTTON or not event.wait_id:
        return []
    return [Send(Approve(context.act(), event.wait_id))]


def rerun_asked(context: EventContext) -> list[Decision]:
    """Repeat a finished `/review`, or retry a blocked run. A check's result for the same tree would not change."""
    run, act = context.run, context.act()
    if run and run.ended and route_of(run).is_review and context.thread.open:
        return [Send(_start_review(context, run.number))]
    return [Send(Resume(act))]


def _start_review(context: EventContext, number: int) -> Start:
    route = starting_route(RouteKind.REVIEW)
    return Start(context.act(), context.event.repository.id, number, route, on_pull_request=True)
