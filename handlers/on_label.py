"""Handles the `arcus:start` label, and decides how a run starts."""

from handlers import replies
from handlers.context import Decision, EventContext, Reply, Send
from handlers.events import START_LABEL, Labeled, Unlabeled
from stages.framework.engine.manifest import RouteKind
from stages.framework.engine.params import NO_OPTIONS, StartOptions
from stages.framework.engine.properties import route_named, starting_route
from stages.framework.engine.signals import Act, Cancel, Start

CAMPAIGN_LABEL = "arcus:campaign"


def labeled(context: EventContext, event: Labeled) -> list[Decision]:
    if event.label != START_LABEL or START_LABEL not in context.thread.labels:
        return []
    return [start(context, context.act(), RouteKind.CHANGE, NO_OPTIONS)]


def unlabeled(context: EventContext, event: Unlabeled) -> list[Decision]:
    run = context.live_run
    if event.label != START_LABEL or START_LABEL in context.thread.labels:
        return []
    if run is None or run.number != event.number:
        return []
    return [Send(Cancel(context.act(), f"{event.sender.login} removed `{START_LABEL}`"))]


def start(context: EventContext, act: Act, kind: RouteKind, requested: StartOptions) -> Decision:
    """Start a run. On the pull request of a run that has ended, a new attempt belongs to that run's issue."""
    event, run = context.event, context.run
    builds = route_named(starting_route(kind)).builds
    thread = context.issue if context.issue and builds else context.thread
    modes = [mode for mode in context.manifest.mode if f"arcus:{mode}" in thread.labels]
    if len(modes) > 1 and not requested.mode:
        return Reply(replies.several_modes(modes))
    if not thread.open:
        return Reply(replies.CLOSED)
    if kind is RouteKind.CHANGE and CAMPAIGN_LABEL in thread.labels:
        kind = RouteKind.CAMPAIGN

    number = event.number
    options = NO_OPTIONS
    if run and (builds or not run.ended):
        number = run.number
    if run and run.parent and number == run.number:  # a child stays a child
        options = run.requested
    if modes:
        options = options.overridden_by(StartOptions(mode=modes[0]))
    options = options.overridden_by(requested)

    on_pull_request = event.on_pull_request and number == event.number
    if kind is RouteKind.CAMPAIGN and on_pull_request:
        return Reply(replies.CAMPAIGN_NEEDS_AN_ISSUE)
    return Send(Start(act, event.repository.id, number, starting_route(kind), on_pull_request, requested=options))
