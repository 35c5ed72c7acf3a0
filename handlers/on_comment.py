"""Handles a comment: runs its commands, or answers a plain reply to a wait with a hint."""

from datetime import datetime

from handlers import replies
from handlers.commands.parser import parse_commands
from handlers.context import CommandContext, Decision, EventContext, Reply, Send
from handlers.on_command import handle_command
from stages.framework.engine.checkpoint import Checkpoint, Wait, WaitFor
from stages.framework.engine.signals import Remark

MAX_COMMANDS = 20


def commented(context: EventContext, body: str) -> list[Decision]:
    if decisions := handle_commands(context, body):
        return decisions
    run = context.live_run
    if run is None:
        return []
    wait = replied_to(run, body, context.event.at)
    if wait is None:
        return []
    return [Send(Remark(context.act()), quiet=True), Reply(replies.hint(run), once=f"hint-{wait.id}")]


def replied_to(run: Checkpoint, body: str, at: datetime) -> Wait | None:
    """The wait that a comment with no command replies to, if one was on show when it was written."""
    waiting = run.waiting_steps(WaitFor.GATE, WaitFor.CONSENT, WaitFor.DECISION)
    is_for_another_bot = body.lstrip().startswith("/")
    if run.ended or not waiting or is_for_another_bot:
        return None
    _, wait = waiting[0]
    return wait if wait.shown and at >= wait.shown.at else None


def handle_commands(context: EventContext, body: str) -> list[Decision]:
    """One decision for each command in a comment or a review."""
    commands = parse_commands(body, context.config.require_prefix)
    if len(commands) > MAX_COMMANDS:
        return [Reply(replies.too_many_commands(MAX_COMMANDS))]
    return [
        handle_command(CommandContext(context, context.act(part), commands), command)
        for part, command in enumerate(commands)
    ]
