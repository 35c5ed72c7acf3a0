"""All that Arcus says in reply to a command. Each reply says why, and what would work."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from handlers.commands.table import COMMANDS, help_table
from handlers.events import START_LABEL, Event, Labeled
from stages.framework.artifacts.review import Review
from stages.framework.engine.checkpoint import Checkpoint, State, WaitFor
from stages.framework.engine.graph import open_interrupts
from stages.framework.engine.manifest import Trait
from stages.framework.engine.properties import has_trait
from stages.framework.engine.signals import Why
from stages.toolkit.base.untrusted import code

EDITED_SINCE = (
    "I have not started: someone without write access edited this after you asked. Read it again, then say `/start`."
)
CLOSED = "This is closed, so I have not started. I work only on open issues and pull requests."
QUEUED = "Noted. The run is paused, so I will take this up on `/resume`."
FIXES_UNDER_WAY = "I am in the middle of a task. Wait for the next review, or `/pause` first and then say this again."
NOTHING_TO_WAIVE = "The review blocks nothing, so there is nothing to waive. `/dismiss id reason` drops one finding."
REVIEW_WRITES_NOTHING = (
    f"A `/review` never writes to the branch. Push the fixes and `/review` again, or add `{START_LABEL}` "
    "to have me work on this pull request."
)
CONTEXT_NEEDS_AN_ISSUE = (
    "`/context` opens a pull request of its own, so say it on an issue. Here, `/context sync` updates the notes."
)
CAMPAIGN_NEEDS_AN_ISSUE = "A campaign starts from an issue, and this is a pull request. Open an issue for it."
CHILDREN_ARE_UNDER_WAY = (
    "The children have been made from the approved documents. Say `/revise` on the child that should change, "
    "or `/cancel` and start again."
)
_EXAMPLES = {
    "answer": "/answer 1: b",
    "revise": "/revise keep the old name as an alias",
    "ask": "/ask why two tables?",
    "dismiss": "/dismiss F1 the caller already checks this",
    "waive": "/waive we ship now and fix it in the next release",
    "context": "/context sync",
}
_NEXT_STEPS = {
    WaitFor.GATE: "`/approve` goes on, `/revise …` asks for a change, and `/ask …` puts a question.",
    WaitFor.CONSENT: "I need consent to change an existing test or rule: `/approve`, or `/revise …`.",
    WaitFor.DECISION: "There are findings to decide on: `/fix`, `/dismiss F1 reason` or `/waive reason`.",
    WaitFor.BLOCKED: "The run is blocked. Fix the cause that I named, then comment `/resume`.",
    WaitFor.BUDGET: "The run has reached its budget: `/budget N` raises it.",
    WaitFor.CHILDREN: "Its children are under way, and each is steered on its own issue.",
    WaitFor.MERGE: "The pull request is ready: merge it, or ask for a change with `/revise …`.",
}


def critique_waits(run: Checkpoint | None) -> bool:
    """Whether a person must decide on the plan's critique."""
    return run is not None and any(has_trait(step, Trait.CRITIQUES) for step, _ in run.waiting_steps(WaitFor.DECISION))


def state_and_next_step(run: Checkpoint | None) -> str:
    """Where the run is, and what a person can do about that."""
    if run is None:
        return f"There is no run here. Add the label `{START_LABEL}`, or say `/start`."
    if run.ended:
        ended = "was cancelled" if run.state is State.CANCELLED else "has finished"
        return f"The run here {ended}. `/start` begins a new one."
    if run.state is State.PAUSED:
        return "The run is paused: `/resume` goes on, and `/cancel` ends it."
    for step, wait in run.waiting_steps(WaitFor.GATE):
        return f"I am waiting at the {step.gate} gate (`{wait.id}`). {_NEXT_STEPS[WaitFor.GATE]}"
    if critique_waits(run):
        return "The plan's critique needs you: `/revise …` says how to settle it, and `/waive reason` goes on as it is."
    for wait in run.waits():
        return _NEXT_STEPS[wait.waits_for]
    if open_interrupts(run):
        return "I am taking up the request that came first, and will show what comes of it before I go on."
    return "I am working, and will comment when I need you. `/status` shows how far I am."


def rejected(why: Why, run: Checkpoint | None) -> str:
    """Why the engine refused a signal."""
    waiting = run.waiting_steps(WaitFor.GATE, WaitFor.CONSENT) if run else []
    approvals = " or ".join(f"`/approve {wait_id}`" for wait_id in sorted({wait.id for _, wait in waiting}))
    match why:
        case Why.ALREADY_RUNNING:
            return f"There is already a run here; `/cancel` it to start a new one. {state_and_next_step(run)}"
        case Why.NOTHING_TO_APPROVE:
            return f"Nothing is waiting for approval.{_last_approval(run)} {state_and_next_step(run)}"
        case Why.NOTHING_TO_RESUME:
            return f"The run is neither paused nor blocked. {state_and_next_step(run)}"
        case Why.UNKNOWN_WAIT:
            return f"Nothing with that id is waiting, so nothing is approved. Read my latest comment, then {approvals}."
        case Why.SEVERAL_WAITS:
            return f"More than one thing is waiting, so say which you mean: {approvals}."
        case Why.STALE_APPROVAL:
            return f"That came before I showed what is waiting now, so it does not count. Read it, then {approvals}."
        case _:
            return f"That changes nothing. {state_and_next_step(run)}"


def _last_approval(run: Checkpoint | None) -> str:
    by_people = [approval for approval in run.approvals if approval.by] if run else []
    if not by_people:
        return ""
    return f" The last approval was of the {by_people[-1].gate} gate, by {code(by_people[-1].by)}."


def not_permitted(event: Event) -> str:
    way = "Someone who has it can start a run with `/start`" if isinstance(event, Labeled) else "Ask someone who has it"
    who = code(event.sender.login)
    return f"Only people with write permission can steer me, and {who} has none, so nothing has changed. {way}."


def hint(run: Checkpoint) -> str:
    return f"I act only on commands at the start of a line. {state_and_next_step(run)}"


def help_text(unknown: str | None) -> str:
    if unknown is None:
        return f"Write a command at the start of a line, on the issue or its pull request.\n\n{help_table()}"
    similar = get_close_matches(unknown, [command.name for command in COMMANDS], n=1)
    guess = f" Did you mean `/{similar[0]}`?" if similar else ""
    return f"I have no command {code(unknown[:40])}.{guess}\n\n{help_table()}"


def usage(name: str) -> str:
    form = next(command.usage for command in COMMANDS if command.name == name)
    return f"Nothing has changed: the form is `{form}`, as in `{_EXAMPLES[name]}`."


def too_many_commands(limit: int) -> str:
    return f"That comment has more than {limit} commands, so I have done none of them. Send fewer at a time."


def several_modes(modes: list[str]) -> str:
    labels = " and ".join(f"`arcus:{mode}`" for mode in modes)
    return f"I have not started: {labels} each choose a mode. Keep one, then say `/start`."


def bad_start_option(word: str, choices: Mapping[str, Sequence[str]]) -> str:
    listed = " and ".join(f"one `{key}=` ({', '.join(values)})" for key, values in choices.items())
    return f"I have not started: I cannot use {code(word[:60])}. `/start` takes {listed}."


def budget_over_cap(cap: float) -> str:
    return f"The budget is unchanged: this server allows a run ${cap:g} at most. `/budget {cap:g}` would work."


def not_an_amount(text: str) -> str:
    given = code(text[:40]) if text else "that"
    return f"The budget is unchanged: {given} is not an amount. Give dollars, as in `/budget 30`."


def no_open_question(run: Checkpoint | None) -> str:
    return f"No question is waiting for an answer. {state_and_next_step(run)}"


def unclear_answer(problem: str) -> str:
    return f"{problem} Nothing has changed."


def nothing_to_revise(run: Checkpoint | None) -> str:
    return f"There is no spec or plan under way here to revise. {state_and_next_step(run)}"


def nothing_to_ask_about(run: Checkpoint | None) -> str:
    return f"There is no plan or change to ask about yet. {state_and_next_step(run)}"


def no_open_finding(run: Checkpoint | None) -> str:
    return f"There is no open finding here. {state_and_next_step(run)}"


def unknown_finding(name: str, review: Review) -> str:
    known = ", ".join(finding.id for finding in review.open_findings()[:50])
    return f"Nothing has changed: {code(name[:40])} is not an open finding. The open ones are {known}."


def cannot_be_dismissed(finding_ids: list[str]) -> str:
    what = "is a failed automatic check" if len(finding_ids) == 1 else "are failed automatic checks"
    return f"Nothing has changed: {', '.join(finding_ids)} {what} and cannot be dismissed or waived. Fix the code."


def only_on_a_pull_request(command: str) -> str:
    return f"`{command}` works on a pull request, and this is an issue. Say it there."


def reviewed_by_the_run(run: Checkpoint) -> str:
    reason = "This pull request is part of my run, which reviews each change to it without being asked."
    return f"{reason} {state_and_next_step(run)}"


def review_passes_no_such_gate(gate: str) -> str:
    return f"An approving review passes only the code_review gate, and I am at the {gate} gate. `/approve` passes that."
