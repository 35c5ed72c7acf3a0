"""Decides what `/fix`, `/dismiss` and `/waive` do with a review's findings."""

from collections.abc import Sequence

from handlers import replies
from handlers.commands.types import DismissCommand, FixCommand, WaiveCommand
from handlers.context import CommandContext, Decision, EventContext, Reply
from stages.framework.engine.checkpoint import Checkpoint, State, Status, WaitFor
from stages.framework.engine.manifest import Trait
from stages.framework.engine.params import FindingsCommand, FindingsParams
from stages.framework.engine.properties import route_of, steps_with
from stages.interrupts import requests


def fix(call: CommandContext, command: FixCommand) -> Decision:
    review = call.context.artifacts.review
    if refusal := _why_not_now(call.context, command.finding_ids, writes=True):
        return Reply(refusal)
    if command.unknown_word:
        return Reply(replies.unknown_finding(command.unknown_word, review))
    by_default = review.blockers() or review.open_findings()
    chosen = command.finding_ids or [finding.id for finding in by_default]
    return _interrupt(call, "fix", chosen, reason="")


def dismiss(call: CommandContext, command: DismissCommand) -> Decision:
    if refusal := _why_not_now(call.context, command.finding_ids):
        return Reply(refusal)
    if not command.finding_ids or not command.reason:
        return Reply(replies.usage("dismiss"))
    return _overrule(call, "dismiss", command.finding_ids, command.reason)


def waive(call: CommandContext, command: WaiveCommand) -> Decision:
    """Waive what the run waits on: a campaign's open children, the plan's critique, or the review's blockers."""
    run = call.context.live_run
    waits_for_children = run is not None and bool(run.waiting_steps(WaitFor.CHILDREN))
    if waits_for_children or replies.critique_waits(run):
        if not command.reason:
            return Reply(replies.usage("waive"))
        request = requests.drop_children if waits_for_children else requests.overrule
        return call.interrupt(request(call.act, call.params(command.reason)))

    if refusal := _why_not_now(call.context):
        return Reply(refusal)
    if not command.reason:
        return Reply(replies.usage("waive"))
    blockers = [finding.id for finding in call.context.artifacts.review.blockers()]
    if not blockers:
        return Reply(replies.NOTHING_TO_WAIVE)
    return _overrule(call, "waive", blockers, command.reason)


def _overrule(call: CommandContext, command: FindingsCommand, finding_ids: Sequence[str], reason: str) -> Decision:
    findings = {finding.id: finding for finding in call.context.artifacts.review.open_findings()}
    failed_checks = [finding_id for finding_id in finding_ids if not findings[finding_id].dismissible]
    if failed_checks:
        return Reply(replies.cannot_be_dismissed(failed_checks))
    return _interrupt(call, command, finding_ids, reason)


def _interrupt(call: CommandContext, command: FindingsCommand, finding_ids: Sequence[str], reason: str) -> Decision:
    params = FindingsParams(**dict(call.params(reason)), command=command, ids=list(finding_ids))
    return call.interrupt(requests.findings(call.act, params))


def _why_not_now(context: EventContext, finding_ids: Sequence[str] = (), *, writes: bool = False) -> str | None:
    """The reply that says why nothing can be decided about these findings, or None if it can."""
    run, review = context.run, context.artifacts.review
    if run is None or (run.ended and not _only_reviews(run)) or not review.open_findings():
        return replies.no_open_finding(run)
    if writes and _only_reviews(run):
        return replies.REVIEW_WRITES_NOTHING
    if any(step.status is Status.IN_PROGRESS for step in steps_with(run, Trait.BUILDS_TASKS)):
        return replies.FIXES_UNDER_WAY
    open_ids = {finding.id for finding in review.open_findings()}
    for finding_id in finding_ids:
        if finding_id not in open_ids:
            return replies.unknown_finding(finding_id, review)
    return None


def _only_reviews(run: Checkpoint) -> bool:
    """Whether this is a `/review`, whose findings stay open after it has finished."""
    return route_of(run).is_review and run.state is not State.CANCELLED
