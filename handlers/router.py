"""From an event to signals and replies. This is the one place that decides who may steer."""

from handlers import on_comment, on_label, on_pull_request, replies
from handlers.context import Decision, Reply, Send, Situation
from handlers.events import (
    ButtonClicked,
    Closed,
    Commented,
    Labeled,
    PullRequestChanged,
    RerunAsked,
    Reviewed,
    Transferred,
    Unlabeled,
)
from stages.framework.engine.signals import Cancel


def route(situation: Situation) -> list[Decision]:
    event = situation.event
    if isinstance(event, Closed):  # a fact, whoever brought it about
        return on_pull_request.closed(situation)
    if isinstance(event, Transferred):
        cancel = Cancel(situation.act(), "the issue was transferred or deleted")
        return [Send(cancel, quiet=True)] if situation.live_run else []
    if event.sender.is_bot:  # it never steers, but what it has pushed is on the branch all the same
        pushed = isinstance(event, PullRequestChanged) and situation.live_run
        return _as_if_permitted(situation) if pushed else []
    decisions = _as_if_permitted(situation)
    if situation.sender_may_write:
        return decisions
    if any(_was_asked_for(decision) for decision in decisions):
        return [Reply(replies.not_permitted(event), once=f"denied-{event.sender.login.lower()}", to_stranger=True)]
    return []


def _as_if_permitted(situation: Situation) -> list[Decision]:
    match event := situation.event:
        case Labeled():
            return on_label.labeled(situation, event)
        case Unlabeled():
            return on_label.unlabeled(situation, event)
        case Commented():
            return on_comment.commented(situation, event.body)
        case Reviewed():
            return on_pull_request.reviewed(situation, event)
        case PullRequestChanged():
            return on_pull_request.changed(situation, event)
        case ButtonClicked():
            return on_pull_request.clicked(situation, event)
        case RerunAsked():
            return on_pull_request.rerun_asked(situation)
    return []


def _was_asked_for(decision: Decision) -> bool:
    if isinstance(decision, Send):
        return not decision.quiet
    return not (isinstance(decision, Reply) and decision.once)
