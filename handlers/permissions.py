"""Decides who may steer a run. The router applies this to every event, so no handler checks a permission."""

from handlers import replies
from handlers.context import Decision, EventContext, Reply, Send
from handlers.events import PullRequestChanged


def is_heard(context: EventContext) -> bool:
    """A bot never steers, but what it has pushed is on the run's branch all the same."""
    if not context.event.sender.is_bot:
        return True
    return isinstance(context.event, PullRequestChanged) and context.live_run is not None


def permitted(context: EventContext, decisions: list[Decision]) -> list[Decision]:
    """The decisions for an event that is heard. Someone without write permission gets at most one refusal."""
    event = context.event
    if context.sender_may_write or event.sender.is_bot:
        return decisions
    if any(_was_asked_for(decision) for decision in decisions):
        return [Reply(replies.not_permitted(event), once=f"denied-{event.sender.login.lower()}", to_stranger=True)]
    return []


def _was_asked_for(decision: Decision) -> bool:
    """Whether the sender asked for this outright, and so should be told of a refusal."""
    if isinstance(decision, Send):
        return not decision.quiet
    return not (isinstance(decision, Reply) and decision.once)
