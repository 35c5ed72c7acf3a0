"""Where a run waits for a person, and what ends a wait."""

from datetime import timedelta

from stages.framework.engine.checkpoint import Approval, Status, Step, Wait, WaitFor, digest
from stages.framework.engine.draft import Draft
from stages.framework.engine.manifest import GATE_PREFIX
from stages.framework.engine.signals import Act, Approve, Rejected, Why


def open_wait(draft: Draft, step: Step, wait: Wait) -> None:
    """A wait that people have already been shown, on this step or on one beside it, is not shown again."""
    earlier = [step.wait, *draft.run.waits()]
    same = next((other for other in earlier if other and other.digest == wait.digest), None)
    step.status, step.lease, step.wait = Status.AWAITING_HANDOFF, None, (same or wait).model_copy(deep=True)
    if wait.waits_for is WaitFor.BLOCKED:  # the repair may be a push
        step.began_on = None
    if not same:
        draft.record("waiting", step, gate=step.gate, digest=wait.digest, detail=wait.waits_for)


def reach_gate(draft: Draft, step: Step, name: str) -> None:
    step.inputs = draft.digests(draft.manifest.gate[name].shows)
    content = gate_digest(name, step.inputs)
    if any(approval.digest == content for approval in draft.run.approvals):
        draft.complete(step, "passed")
    elif step.inputs and _needs_person(draft, name):
        open_wait(draft, step, Wait(waits_for=WaitFor.GATE, digest=content, opened_in=draft.run.version))
    else:
        pass_gate(draft, step, name, reason=f"mode {draft.run.options.mode}" if step.inputs else "nothing to show")


def gate_digest(gate: str, shown: dict[str, str]) -> str:
    return digest(gate, sorted(shown.items()))


def pass_gate(draft: Draft, step: Step, name: str, *, by: str = "", reason: str | None = None) -> None:
    content = gate_digest(name, step.inputs)
    draft.run.approvals.append(Approval(gate=name, digest=content, by=by, baseline=step.inputs))
    draft.record(
        "gate_passed", step, by_person=bool(by), gate=name, digest=content, detail=reason, artifacts=step.inputs
    )
    draft.complete(step, "passed")


def _needs_person(draft: Draft, name: str) -> bool:
    run, gate = draft.run, draft.manifest.gate[name]
    if gate.waits == "always" or name in draft.manifest.rigor[run.options.rigor].gates:
        return True
    if gate.asks_questions and run.open_questions and draft.mode.asks_questions:
        return True
    if gate.waits == "never" or draft.mode.gates != "stop_after":
        return gate.waits != "never" and draft.mode.gates == "all"
    if gate.waits == "attended":
        return name not in run.optional_gates
    if run.options.stop_after is not None:
        stands_for = [name, *(other for other in gate.covers if not run.step_of(GATE_PREFIX + other))]
        return any(each in run.options.stop_after for each in stands_for)
    return gate.default and name not in run.optional_gates


def approve(draft: Draft, signal: Approve) -> None:
    waiting = draft.run.waiting_steps(WaitFor.GATE, WaitFor.CONSENT)
    if signal.only_gate:
        waiting = [(step, wait) for step, wait in waiting if step.gate == signal.only_gate]
    if not waiting:
        raise Rejected(Why.NOTHING_TO_APPROVE)
    if signal.wait_id:
        waiting = [(step, wait) for step, wait in waiting if wait.id == signal.wait_id]
    if not waiting:
        raise Rejected(Why.UNKNOWN_WAIT)
    if len({wait.id for _, wait in waiting}) > 1:
        raise Rejected(Why.SEVERAL_WAITS)
    # Whoever names the wait's id has seen what it shows.
    if not signal.wait_id and not written_after_shown(signal.act, waiting[0][1]):
        raise Rejected(Why.STALE_APPROVAL)
    for step, wait in waiting:
        if step.gate:
            pass_gate(draft, step, step.gate, by=signal.act.by)
        else:
            draft.run.consents += [grant for grant in wait.grants if grant not in draft.run.consents]
            draft.record("consented", step, by_person=True, digest=wait.digest, detail=", ".join(wait.grants))
            retry(step)


def written_after_shown(act: Act, wait: Wait) -> bool:
    if wait.shown is None:
        return False
    if wait.shown.opened_pull_request and act.on_pull_request:
        return True
    if act.at == wait.shown.at and act.comment_id is not None:
        return act.comment_id > wait.shown.comment_id
    return act.at >= wait.shown.at


def retry(step: Step) -> None:
    step.status, step.wait, step.outcome = Status.NEEDS_REWORK, None, None


def restart_silence(draft: Draft, wait: Wait) -> None:
    """Silence answers only what has a recommendation, and never lets a loop past its bound."""
    gates = [draft.manifest.gate[step.gate] for step in draft.run.steps.values() if step.gate and step.wait is wait]
    recommended = wait.waits_for in (WaitFor.GATE, WaitFor.DECISION) and not wait.bound_reached
    recommended = recommended and not any(gate.waits == "always" for gate in gates)
    if recommended and wait.shown and draft.mode.silence_hours is not None:
        wait.deadline = draft.now + timedelta(hours=draft.mode.silence_hours)
