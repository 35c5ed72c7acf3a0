"""Handles the `arcus:start` label, and decides how a run starts."""

from collections.abc import Mapping

from handlers import replies
from handlers.context import Decision, EventContext, Reply, Send
from handlers.events import START_LABEL, Labeled, Unlabeled
from stages.framework.engine.routes import builds
from stages.framework.engine.signals import Act, Cancel, Start

CAMPAIGN_LABEL = "arcus:campaign"


def labeled(context: EventContext, event: Labeled) -> list[Decision]:
    if event.label != START_LABEL or START_LABEL not in context.thread.labels:
        return []
    return [start(context, context.act(), "story", {})]


def unlabeled(context: EventContext, event: Unlabeled) -> list[Decision]:
    run = context.live_run
    if event.label != START_LABEL or START_LABEL in context.thread.labels:
        return []
    if run is None or run.number != event.number:
        return []
    return [Send(Cancel(context.act(), f"{event.sender.login} removed `{START_LABEL}`"))]


def start(context: EventContext, act: Act, route: str, requested: Mapping[str, str]) -> Decision:
    """Start a run. On the pull request of a run that has ended, a new attempt belongs to that run's issue."""
    event, run = context.event, context.run
    thread = context.issue if context.issue and builds(route) else context.thread
    modes = [mode for mode in context.manifest.mode if f"arcus:{mode}" in thread.labels]
    if len(modes) > 1 and "mode" not in requested:
        return Reply(replies.several_modes(modes))
    if not thread.open:
        return Reply(replies.CLOSED)
    if route == "story" and CAMPAIGN_LABEL in thread.labels:
        route = "campaign"

    number = event.number
    options: dict[str, str] = {}
    if run and (builds(route) or not run.ended):
        number = run.number
    if run and run.parent and number == run.number:  # a child stays a child
        options |= run.requested
    if modes:
        options["mode"] = modes[0]
    options |= requested

    on_pull_request = event.on_pull_request and number == event.number
    if route == "campaign" and on_pull_request:
        return Reply(replies.CAMPAIGN_NEEDS_AN_ISSUE)
    return Send(Start(act, event.repository.id, number, route, on_pull_request, requested=options))
