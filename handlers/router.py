"""Gives an event to its handler, and keeps of the result what its sender is permitted to do."""

from handlers import on_comment, on_label, on_pull_request
from handlers.context import Decision, EventContext, Send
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
from handlers.permissions import is_heard, permitted
from stages.framework.engine.signals import Cancel


def route(context: EventContext) -> list[Decision]:
    event = context.event
    if isinstance(event, Closed):  # it has happened, so permission does not matter
        return on_pull_request.closed(context)
    if isinstance(event, Transferred):
        cancel = Cancel(context.act(), "the issue was transferred or deleted")
        return [Send(cancel, quiet=True)] if context.live_run else []
    if not is_heard(context):
        return []
    return permitted(context, _dispatch(context))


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
