"""What each command means."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import get_args

from handlers import replies
from handlers.commands.parser import Command, parse_commands
from handlers.context import Decision, EventContext, Reply, Send, ShowStatus
from handlers.on_label import start
from stages.framework.engine.checkpoint import Checkpoint, Origin, State, Status, Wait, WaitFor
from stages.framework.engine.routes import is_campaign
from stages.framework.engine.signals import (
    Act,
    Approve,
    Cancel,
    Interrupt,
    Pause,
    PersonSignal,
    Remark,
    Rerun,
    Resume,
    SetBudget,
)
from stages.interrupts.answer import are_recommended, by_number, problem_with
from stages.toolkit.base.untrusted import clean
from stages.toolkit.config.choices import Landing

MAX_COMMANDS = 20


def commented(context: EventContext, body: str) -> list[Decision]:
    if decisions := commands_in(context, body):
        return decisions
    run = context.live_run
    if not run or not (wait := replied_to(run, body, context.event.at)):
        return []
    return [Send(Remark(context.act()), quiet=True), Reply(replies.hint(run), once=f"hint-{wait.id}")]


def replied_to(run: Checkpoint, body: str, at: datetime) -> Wait | None:
    """A comment with no command matters only as a reply to a wait that was on show."""
    waiting = run.waiting_steps(WaitFor.GATE, WaitFor.CONSENT, WaitFor.DECISION)
    if run.ended or not waiting or body.lstrip().startswith("/"):  # the last is another bot's command
        return None
    _, wait = waiting[0]
    return wait if wait.shown and at >= wait.shown.at else None


def commands_in(context: EventContext, body: str) -> list[Decision]:
    commands = list(dict.fromkeys(parse_commands(body, context.config.require_prefix)))
    if len(commands) > MAX_COMMANDS:
        return [Reply(replies.too_many_commands(MAX_COMMANDS))]
    names = [command.name for command in commands]
    return [
        _MEANINGS[command.name](_Said(context, command, context.act(part), names))
        for part, command in enumerate(commands)
    ]


@dataclass(frozen=True)
class _Said:
    context: EventContext
    command: Command
    act: Act
    beside: list[str]  # every command of the same comment

    @property
    def words(self) -> str:
        """The command's text where it holds ids, names or numbers."""
        return unicodedata.normalize("NFKC", self.command.text).strip()

    def send(self, signal: PersonSignal, quiet: bool = False) -> Send:
        return Send(signal, self.command, quiet)

    def interrupt(self, stage: str, **params: str) -> Send:
        run = self.context.run
        facts = {"by": self.act.by, "text": clean(self.command.text), "thread": str(self.context.event.number)}
        note = replies.QUEUED if run and run.state is State.PAUSED and stage != "ask" else ""
        return Send(Interrupt(self.act, stage, facts | params), self.command, note=note)


def _start(said: _Said) -> Decision:
    choices = {"mode": list(said.context.manifest.mode), "rigor": list(said.context.manifest.rigor)}
    choices["landing"] = list(get_args(Landing))
    route = "story"
    switches = {"north_star_critical": ["true", "false"]}
    requested: dict[str, str] = {}
    for word in re.sub(r"\s*[=:]\s*", "=", said.words.lower()).replace(",", " ").split():
        key, _, value = word.strip("`-.!").rpartition("=")
        value = value.strip("\"'")
        key, value = (value, "true") if not key and value in switches else (key, value)
        key = key or next((name for name, values in choices.items() if value in values), "")
        if not key and value in ("campaign", "please", "now", "again"):
            route = value if value == "campaign" else route
            continue
        if value not in (choices | switches).get(key, []) or requested.setdefault(key, value) != value:
            return Reply(replies.bad_start_option(word, choices))
    return start(said.context, said.act, route, requested, said.command)


def _approve(said: _Said) -> Decision:
    first = next(iter(said.words.lower().split()), "").strip("`.,!#")
    known = [wait.id for wait in said.context.run.waits()] if said.context.run else []
    looks_like_an_id = first in known or re.fullmatch(r"(?=.*\d)[0-9a-z]{4,64}|[a-f]{6}", first)
    return said.send(Approve(said.act, first if looks_like_an_id else None))


def _answer(said: _Said) -> Decision:
    run, artifacts = said.context.live_run, said.context.artifacts
    gates = said.context.manifest.gate
    asking = run and any(step.gate and gates[step.gate].asks_questions for step, _ in run.waiting_steps())
    if not run or not asking or not artifacts.open_questions:
        return Reply(replies.no_open_question(said.context.run))
    given = by_number(said.command.text, artifacts.open_questions)
    if given and (problem := problem_with(given, artifacts.open_questions)):
        return Reply(replies.unclear_answer(problem))
    if given and "approve" in said.beside and are_recommended(given, artifacts.open_questions):
        return said.send(Remark(said.act))  # the approval takes these answers, and a step of their own would void it
    return said.interrupt("answer") if said.words else Reply(replies.needs_text("answer"))


def _revise(said: _Said) -> Decision:
    run = said.context.live_run
    if run is None or not (run.step_of("spec_finalizer") or is_campaign(run.route)):
        return Reply(replies.nothing_to_revise(said.context.run))
    if run.has_completed("gate:fan_out"):
        return Reply(replies.CHILDREN_ARE_UNDER_WAY)
    return said.interrupt("revise") if said.words else Reply(replies.needs_text("revise"))


def _ask(said: _Said) -> Decision:
    run = said.context.run
    if run is None or run.branch is None:
        return Reply(replies.nothing_to_ask_about(run))
    return said.interrupt("ask") if said.words else Reply(replies.needs_text("ask"))


def _findings(said: _Said) -> Decision:
    context, name = said.context, said.command.name
    run, review = context.run, context.artifacts.review
    reviewed_only = run is not None and run.route == "review" and run.state is not State.CANCELLED
    if run is None or (run.ended and not reviewed_only) or not review.open_findings():
        return Reply(replies.no_open_finding(run))
    if name == "fix" and reviewed_only:
        return Reply(replies.REVIEW_WRITES_NOTHING)
    if any(step.status is Status.IN_PROGRESS and step.origin is Origin.SPAWNED for step in run.steps.values()):
        return Reply(replies.FIXES_UNDER_WAY)

    head = re.match(r"(?i)(?:(?:#?F\s?\d+|`F\d+`|(?<![\w.])\d+(?=[\s,]|$))[\s,:;&–—-]*(?:and\s+)?)*", said.words)
    named = [f"F{int(n)}" for n in re.findall(r"\d{1,9}", head[0])] if head and name != "waive" else []
    reason = clean(said.words[head.end() :] if head and named else said.command.text).strip()
    findings = {finding.id: finding for finding in review.open_findings()}
    if unknown := [finding_id for finding_id in named if finding_id not in findings]:
        return Reply(replies.unknown_finding(unknown[0], review))
    if name == "fix":
        if reason and not named and reason.lower().strip(".!") not in ("all", "please", "them", "it"):
            return Reply(replies.unknown_finding(reason.split()[0], review))
        chosen = named or [finding.id for finding in review.blockers()] or list(findings)
        return said.interrupt("findings", command=name, ids=" ".join(chosen))
    if not reason or (name == "dismiss" and not named):
        return Reply(replies.needs_text(name))
    chosen = named or [finding.id for finding in review.blockers()]
    if floors := [finding_id for finding_id in chosen if not findings[finding_id].dismissible]:
        return Reply(replies.floors_cannot_be_overruled(floors))
    return (
        said.interrupt("findings", command=name, ids=" ".join(chosen), text=reason)
        if chosen
        else Reply(replies.NOTHING_TO_WAIVE)
    )


def _waive(said: _Said) -> Decision:
    run = said.context.live_run
    delegating = run and run.waiting_steps(WaitFor.CHILDREN)
    if not (delegating or replies.critique_waits(run)):
        return _findings(said)
    if not clean(said.words).strip():
        return Reply(replies.needs_text("waive"))
    return said.interrupt("drop_children" if delegating else "overrule")


def _budget(said: _Said) -> Decision:
    amount = re.fullmatch(
        r"(?i)(?:to\s+)?(?:\$|usd\s*)?\s*(\d{1,7}(?:[.,]\d{1,2})?)\s*(?:\$|usd|dollars?)?[.!]?", said.words
    )
    usd, cap = float(amount[1].replace(",", ".")) if amount else 0, said.context.budget_cap_usd
    if not 0 < usd <= cap:
        return Reply(replies.bad_budget(said.words, usd, cap))
    return said.send(SetBudget(said.act, usd))


def _review(said: _Said) -> Decision:
    run = said.context.live_run
    if not said.context.event.on_pull_request:
        return Reply(replies.only_on_a_pull_request("/review"))
    if run and run.route == "review":
        return said.send(Remark(said.act))
    if run:
        return Reply(replies.reviewed_by_the_run(run))
    return start(said.context, said.act, "review", {}, said.command)


def _context(said: _Said) -> Decision:
    context, words = said.context, said.words.lower().strip(".!")
    if words not in ("", "sync"):
        return Reply(replies.needs_text("context"))
    if words == "sync" and not context.event.on_pull_request:
        return Reply(replies.only_on_a_pull_request("/context sync"))
    if not words and context.event.on_pull_request:
        return Reply(replies.CONTEXT_NEEDS_AN_ISSUE)
    if words and context.live_run and context.live_run.has_completed("context_sync"):
        return said.send(Rerun(said.act, "context_sync"))
    return start(context, said.act, words or "context", {}, said.command)


_MEANINGS: dict[str, Callable[[_Said], Decision]] = {
    "start": _start,
    "approve": _approve,
    "answer": _answer,
    "revise": _revise,
    "fix": _findings,
    "dismiss": _findings,
    "waive": _waive,
    "ask": _ask,
    "pause": lambda said: said.send(Pause(said.act)),
    # A new budget resumes by itself, so a /resume after it has nothing left to do and is no mistake.
    "resume": lambda said: said.send(Resume(said.act), quiet="budget" in said.beside),
    "cancel": lambda said: said.send(Cancel(said.act, f"{said.act.by} said `/cancel`")),
    "review": _review,
    "context": _context,
    "budget": _budget,
    "status": lambda said: ShowStatus() if said.context.run else Reply(replies.standing(None)),
    "help": lambda said: Reply(replies.help_text(said.command.unknown)),
}
