"""Routes an event to its handler. This is the one place that decides who may steer a run."""

from handlers import on_comment, on_label, on_pull_request, replies
from handlers.context import Decision, EventContext, Reply, Send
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


def route(context: EventContext) -> list[Decision]:
    event = context.event
    if isinstance(event, Closed):  # it has happened, so permission does not matter
        return on_pull_request.closed(context)
    if isinstance(event, Transferred):
        cancel = Cancel(context.act(), "the issue was transferred or deleted")
        return [Send(cancel, quiet=True)] if context.live_run else []
    if event.sender.is_bot:  # it never steers, but what it has pushed is on the branch all the same
        pushed_to_a_run = isinstance(event, PullRequestChanged) and context.live_run
        return _dispatch(context) if pushed_to_a_run else []
    decisions = _dispatch(context)
    if context.sender_may_write:
        return decisions
    if any(_was_asked_for(decision) for decision in decisions):
        return [Reply(replies.not_permitted(event), once=f"denied-{event.sender.login.lower()}", to_stranger=True)]
    return []


def _dispatch(context: EventContext) -> list[Decision]:
    """What the event would do if its sender had write permission."""
    match event := context.event:
        case Labeled():
            return on_label.labeled(context, event)
        case Unlabeled():
            return on_label.unlabeled(context, event)
        case Commented():
            return on_comment.commented(context, event.body)
        case Reviewed():
            return on_pull_request.reviewed(context, event)
        case PullRequestChanged():
            return on_pull_request.changed(context, event)
        case ButtonClicked():
            return on_pull_request.clicked(context, event)
        case RerunAsked():
            return on_pull_request.rerun_asked(context)
    return []


def _was_asked_for(decision: Decision) -> bool:
    """Whether the sender asked for this outright, and so should be told of a refusal."""
    if isinstance(decision, Send):
        return not decision.quiet
    return not (isinstance(decision, Reply) and decision.once)
