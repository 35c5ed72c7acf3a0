"""Decides what each command does. The router has already dealt with the sender's permission."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from handlers import on_findings, replies
from handlers.commands.parser import START_CHOICES
from handlers.commands.types import (
    AnswerCommand,
    ApproveCommand,
    AskCommand,
    BudgetCommand,
    CancelCommand,
    Command,
    ContextCommand,
    DismissCommand,
    FixCommand,
    HelpCommand,
    InvalidBudgetCommand,
    InvalidContextCommand,
    InvalidStartCommand,
    PauseCommand,
    ResumeCommand,
    ReviewCommand,
    ReviseCommand,
    StartCommand,
    StatusCommand,
    WaiveCommand,
)
from handlers.context import CommandContext, Decision, Reply, Send, ShowStatus
from handlers.on_label import start
from stages.framework.engine.manifest import RouteKind, Trait
from stages.framework.engine.params import NO_OPTIONS, StartOptions
from stages.framework.engine.properties import has_completed, has_released_children, route_of, stage_with
from stages.framework.engine.signals import Approve, Cancel, Pause, Remark, Rerun, Resume, SetBudget
from stages.interrupts import requests
from stages.interrupts.answer import are_recommended, by_number, problem_with


def handle_command(call: CommandContext, command: Command) -> Decision:
    decision = _HANDLERS[type(command)](call, command)
    return replace(decision, command=command) if isinstance(decision, Send) else decision


def _start(call: CommandContext, command: StartCommand) -> Decision:
    kind = RouteKind.CAMPAIGN if command.campaign else RouteKind.CHANGE
    return start(call.context, call.act, kind, StartOptions.model_validate(command.options))


def _answer(call: CommandContext, command: AnswerCommand) -> Decision:
    context = call.context
    run, questions = context.live_run, context.artifacts.open_questions
    gates = [context.manifest.gate[step.gate] for step, _ in run.waiting_steps() if step.gate] if run else []
    if not questions or not any(gate.asks_questions for gate in gates):
        return Reply(replies.no_open_question(context.run))
    if not command.text:
        return Reply(replies.usage("answer"))
    if answers := by_number(command.text, questions):
        if problem := problem_with(answers, questions):
            return Reply(replies.unclear_answer(problem))
        if call.comment_has(ApproveCommand) and are_recommended(answers, questions):
            return Send(Remark(call.act))  # the approval takes these answers, and a step of their own would void it
    return call.interrupt(requests.answer(call.act, call.params(command.text)))


def _revise(call: CommandContext, command: ReviseCommand) -> Decision:
    run = call.context.live_run
    if run is None or not route_of(run).builds:
        return Reply(replies.nothing_to_revise(call.context.run))
    if has_released_children(run):
        return Reply(replies.CHILDREN_ARE_UNDER_WAY)
    if not command.text:
        return Reply(replies.usage("revise"))
    return call.interrupt(requests.revise(call.act, call.params(command.text)))


def _ask(call: CommandContext, command: AskCommand) -> Decision:
    run = call.context.run
    if run is None or run.branch is None:
        return Reply(replies.nothing_to_ask_about(run))
    if not command.question:
        return Reply(replies.usage("ask"))
    return call.interrupt(requests.ask(call.act, call.params(command.question)))


def _resume(call: CommandContext, _: ResumeCommand) -> Decision:
    # A new budget resumes by itself, so a /resume after it has nothing left to do and is no mistake.
    return Send(Resume(call.act), quiet=call.comment_has(BudgetCommand, InvalidBudgetCommand))


def _review(call: CommandContext, _: ReviewCommand) -> Decision:
    run = call.context.live_run
    if not call.context.event.on_pull_request:
        return Reply(replies.only_on_a_pull_request("/review"))
    if run is None:
        return start(call.context, call.act, RouteKind.REVIEW, NO_OPTIONS)
    if route_of(run).is_review:
        return Send(Remark(call.act))
    return Reply(replies.reviewed_by_the_run(run))


def _context(call: CommandContext, command: ContextCommand) -> Decision:
    context, run = call.context, call.context.live_run
    if not command.sync:
        if context.event.on_pull_request:
            return Reply(replies.CONTEXT_NEEDS_AN_ISSUE)
        return start(context, call.act, RouteKind.NOTES, NO_OPTIONS)
    if not context.event.on_pull_request:
        return Reply(replies.only_on_a_pull_request("/context sync"))
    if run and has_completed(run, Trait.SYNCS_NOTES):
        return Send(Rerun(call.act, stage_with(Trait.SYNCS_NOTES)))
    return start(context, call.act, RouteKind.NOTES_SYNC, NO_OPTIONS)


def _budget(call: CommandContext, command: BudgetCommand) -> Decision:
    cap = call.context.budget_cap_usd
    if command.usd > cap:
        return Reply(replies.budget_over_cap(cap))
    return Send(SetBudget(call.act, command.usd))


def _status(call: CommandContext, _: StatusCommand) -> Decision:
    return ShowStatus() if call.context.run else Reply(replies.state_and_next_step(None))


_HANDLERS: dict[type[Command], Callable[[CommandContext, Any], Decision]] = {
    StartCommand: _start,
    InvalidStartCommand: lambda _, command: Reply(replies.bad_start_option(command.word, START_CHOICES)),
    ApproveCommand: lambda call, command: Send(Approve(call.act, command.wait_id)),
    AnswerCommand: _answer,
    ReviseCommand: _revise,
    FixCommand: on_findings.fix,
    DismissCommand: on_findings.dismiss,
    WaiveCommand: on_findings.waive,
    AskCommand: _ask,
    PauseCommand: lambda call, _: Send(Pause(call.act)),
    ResumeCommand: _resume,
    CancelCommand: lambda call, _: Send(Cancel(call.act, f"{call.act.by} said `/cancel`")),
    ReviewCommand: _review,
    ContextCommand: _context,
    InvalidContextCommand: lambda *_: Reply(replies.usage("context")),
    BudgetCommand: _budget,
    InvalidBudgetCommand: lambda _, command: Reply(replies.not_an_amount(command.text)),
    StatusCommand: _status,
    HelpCommand: lambda _, command: Reply(replies.help_text(command.unknown_word)),
}
