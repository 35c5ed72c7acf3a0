"""Handles what happens to a pull request: reviews, pushes, the checks' buttons, merging and closing."""

from handlers import on_comment, replies
from handlers.context import Decision, EventContext, Reply, Send
from handlers.events import ButtonClicked, PullRequestChanged, Reviewed
from stages.framework.engine.checkpoint import Checkpoint, State, WaitFor
from stages.framework.engine.signals import (
    Act,
    Approve,
    Cancel,
    Conclude,
    Interrupt,
    Remark,
    Rerun,
    Resume,
    Start,
    Steering,
)
from stages.framework.runtime.children import MERGED_EARLY

APPROVE_BUTTON = "approve"


def closed(context: EventContext) -> list[Decision]:
    event, run, act = context.event, context.live_run, context.act()
    if run is None or context.thread.open:
        return []
    if context.campaign_branch_deleted:  # the campaign restores it
        return [Send(Remark(act), quiet=True)]
    if not context.run_is_merged:
        what = "pull request" if event.on_pull_request else "issue"
        return [Send(Cancel(act, f"{event.sender.login} closed the {what}"), quiet=True)]
    return [Send(after_merge(run, act), quiet=True)]


def after_merge(run: Checkpoint, act: Act) -> Steering:
    """The signal that ends a run whose pull request was merged: as delivered, or cancelled if nothing was built."""
    unfinished = {step.stage for step in run.steps.values() if not step.complete and step.stage != "ask"}
    if run.state is State.ACTIVE and not run.halt:
        if unfinished == {"deliver"}:
            return Rerun(act, "deliver")
        if unfinished == {"deliver", "steward"}:  # replace the blocked steward step, so that the run can finish
            return Interrupt(act, "steward")
    deliver = run.step_of("deliver")
    has_joined = any(step.stage == "join" and step.complete for step in run.steps.values())
    if deliver and (deliver.attempt or has_joined):
        return Conclude(act, "deliver", "merged_early")
    return Cancel(act, MERGED_EARLY)


def reviewed(context: EventContext, event: Reviewed) -> list[Decision]:
    commands = on_comment.handle_commands(context, event.body)
    run = context.live_run
    if commands or run is None or not (run.branch and run.branch.writable):
        return commands
    if event.state == "changes_requested":
        if not event.body.strip():
            return []
        params = {"by": event.sender.login, "text": event.body, "thread": str(event.number)}
        return [Send(Interrupt(context.act(), "revise", params), quiet=True)]
    gates = {step.gate: wait for step, wait in run.waiting_steps(WaitFor.GATE)}
    if event.state != "approved" or not gates:
        return []
    if "code_review" in gates:
        return [Send(Approve(context.act(), only_gate="code_review"))] if context.sender_may_write else []
    gate, wait = next(iter(gates.items()))
    return [Reply(replies.review_passes_no_such_gate(gate or ""), once=f"review-{wait.id}")]


def changed(context: EventContext, event: PullRequestChanged) -> list[Decision]:
    run, act = context.live_run, context.act()
    if run is None:
        if not context.config.review.auto or event.draft or not context.thread.open:
            return []
        return [Send(Start(act, event.repository.id, event.number, "review", on_pull_request=True), quiet=True)]
    if event.action != "synchronize" or (run.branch and event.head_sha == run.branch.pushed):
        return []
    if run.route == "review" or run.branch is None:
        return [Send(Rerun(act, "scaffold"), quiet=True)]
    return [Send(Interrupt(act, "pushed"), quiet=True)]


def clicked(context: EventContext, event: ButtonClicked) -> list[Decision]:
    if event.identifier != APPROVE_BUTTON or not event.wait_id:
        return []
    return [Send(Approve(context.act(), event.wait_id))]


def rerun_asked(context: EventContext) -> list[Decision]:
    """Repeat a finished `/review`, or retry a blocked run. A check's result for the same tree would not change."""
    run, act = context.run, context.act()
    if run and run.ended and run.route == "review" and context.thread.open:
        return [Send(Start(act, run.repository_id, run.number, "review", on_pull_request=True))]
    return [Send(Resume(act))]
