"""Open a wait, decide whether a gate needs one, and end one by approval."""

from datetime import timedelta

from stages.framework.engine.checkpoint import Approval, Status, Step, Wait, WaitFor, digest
from stages.framework.engine.draft import Draft
from stages.framework.engine.manifest import GATE_PREFIX
from stages.framework.engine.signals import Act, Approve, Rejected, Why


def open_wait(draft: Draft, step: Step, wait: Wait) -> None:
    """Make a step wait. If an identical wait exists, it is reused, so that people are not asked twice."""
    earlier = [step.wait, *draft.run.waits()]
    same = next((other for other in earlier if other and other.digest == wait.digest), None)
    step.status, step.lease = Status.AWAITING_HANDOFF, None
    step.wait = (same or wait).model_copy(deep=True)
    if wait.waits_for is WaitFor.BLOCKED:  # the fix may be a push, so the retry starts from the new head
        step.began_on = None
    if not same:
        draft.record("waiting", step, gate=step.gate, digest=wait.digest, detail=wait.waits_for)


def reach_gate(draft: Draft, step: Step, name: str) -> None:
    """Pass a gate or wait at it. A gate whose content was approved before is passed."""
    step.inputs = draft.digests(draft.manifest.gate[name].shows)
    content = gate_digest(name, step.inputs)
    if any(approval.digest == content for approval in draft.run.approvals):
        draft.complete(step, "passed")
    elif not step.inputs:
        pass_gate(draft, step, name, reason="nothing to show")
    elif _needs_person(draft, name):
        open_wait(draft, step, Wait(waits_for=WaitFor.GATE, digest=content, opened_in=draft.run.version))
    else:
        pass_gate(draft, step, name, reason=f"mode {draft.run.options.mode}")


def gate_digest(gate: str, shown: dict[str, str]) -> str:
    """Return the digest that identifies a gate together with the artifacts that it shows."""
    return digest(gate, sorted(shown.items()))


def pass_gate(draft: Draft, step: Step, name: str, *, by: str = "", reason: str | None = None) -> None:
    """Complete a gate, and record who passed it or why."""
    content = gate_digest(name, step.inputs)
    draft.run.approvals.append(Approval(gate=name, digest=content, by=by, baseline=step.inputs))
    draft.record(
        "gate_passed", step, by_person=bool(by), gate=name, digest=content, detail=reason, artifacts=step.inputs
    )
    draft.complete(step, "passed")


def _needs_person(draft: Draft, name: str) -> bool:
    """Whether the run must wait at this gate."""
    run, gate = draft.run, draft.manifest.gate[name]
    if name in draft.manifest.rigor[run.options.rigor].gates:
        return True
    if gate.asks_questions and run.open_questions and draft.mode.asks_questions:
        return True
    required = name not in run.optional_gates
    chosen = _is_chosen(draft, name)
    # Rows are the gate's `waits`, and columns the mode's `gates`.
    table = {
        "always": {"all": True, "stop_after": True, "none": True},
        "attended": {"all": True, "stop_after": required, "none": False},
        "by_mode": {"all": True, "stop_after": chosen, "none": False},
        "never": {"all": False, "stop_after": False, "none": False},
    }
    return table[gate.waits][draft.mode.gates]


def _is_chosen(draft: Draft, name: str) -> bool:
    """Whether `stop_after` names this gate or one that it stands in for. If it is not set, the defaults count."""
    run, gate = draft.run, draft.manifest.gate[name]
    if run.options.stop_after is None:
        return gate.default and name not in run.optional_gates
    stands_in_for = [other for other in gate.covers if not run.step_of(GATE_PREFIX + other)]
    return any(each in run.options.stop_after for each in [name, *stands_in_for])


def approve(draft: Draft, signal: Approve) -> None:
    """Apply `/approve` to the one gate or request for consent that it can mean."""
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
    """Whether the person could have read about the wait when they acted."""
    if wait.shown is None:
        return False
    if wait.shown.opened_pull_request and act.on_pull_request:
        return True
    if act.at == wait.shown.at and act.comment_id is not None:
        return act.comment_id > wait.shown.comment_id
    return act.at >= wait.shown.at


def retry(step: Step) -> None:
    """End a step's wait, so that it runs again."""
    step.status, step.wait, step.outcome = Status.NEEDS_REWORK, None, None


def restart_silence(draft: Draft, wait: Wait) -> None:
    """Set the time at which a wait takes its recommendation, in a mode that has such a deadline.

    A gate that always waits has no deadline, and neither has a loop that has reached its limit.
    """
    gates = [draft.manifest.gate[step.gate] for step in draft.run.steps.values() if step.gate and step.wait is wait]
    has_recommendation = wait.waits_for in (WaitFor.GATE, WaitFor.DECISION)
    only_a_person = wait.bound_reached or any(gate.waits == "always" for gate in gates)
    if has_recommendation and not only_a_person and wait.shown and draft.mode.silence_hours is not None:
        wait.deadline = draft.now + timedelta(hours=draft.mode.silence_hours)
