"""Apply the signals with which people steer a run."""

from stages.framework.engine import graph, waits
from stages.framework.engine.checkpoint import Notice, Origin, State, Status, WaitFor
from stages.framework.engine.draft import Draft
from stages.framework.engine.params import CommandParams, StartOptions
from stages.framework.engine.signals import (
    Approve,
    Cancel,
    Conclude,
    Interrupt,
    Pause,
    Rejected,
    Remark,
    Rerun,
    Resume,
    SetBudget,
    Steering,
    Why,
)


def steer(draft: Draft, signal: Steering) -> None:
    """Apply one such signal. Raises `Rejected` if the run's state does not allow it."""
    run = draft.run
    reopens = isinstance(signal, Interrupt) and run.state is State.FINISHED
    if run.ended and not reopens:
        raise Rejected(Why.ENDED)
    if run.state is State.PAUSED and isinstance(signal, Approve | Pause):
        raise Rejected(Why.PAUSED)
    match signal:  # `Wake` changes nothing: that its act is recorded is all that the publisher needs
        case Approve():
            waits.approve(draft, signal)
        case Interrupt():
            _interrupt(draft, signal)
        case Pause():
            stop_work(draft)
            run.state = State.PAUSED
            draft.record("paused", by_person=True)
        case Resume():
            _resume(draft)
        case Cancel():
            _cancel(draft, signal)
        case Conclude():
            _conclude(draft, signal)
        case SetBudget():
            _set_budget(draft, signal)
        case Remark():
            _restart_silences(draft)
        case Rerun():
            _rerun(draft, signal)


def stop_work(draft: Draft) -> None:
    """Revoke the lease of every running step but the asides."""
    for step in graph.main_steps(draft.run):
        if step.status is Status.IN_PROGRESS:
            graph.set_aside(step)


def _interrupt(draft: Draft, signal: Interrupt) -> None:
    """Add the requested step. Unless it is an aside, the rest of the run stops until it is complete."""
    run = draft.run
    if draft.manifest.stage[signal.stage].aside:
        step = graph.add_step(run, signal.stage, Origin.ASIDE, params=signal.params)
        _restart_silences(draft)
    else:
        # An earlier request goes first, but a blocked one of the same kind is replaced.
        for stuck in [step for step in graph.open_interrupts(run) if step.open_wait and step.stage == signal.stage]:
            graph.drop(run, [stuck.id])
            if isinstance(stuck.params, CommandParams) and (text := stuck.params.text):
                run.notices.append(Notice(id=stuck.id, text=f"This takes the place of the blocked request: {text}"))
        earlier = [step.id for step in graph.open_interrupts(run)]
        for other in graph.main_steps(run):
            if other.origin is not Origin.INTERRUPT:
                graph.set_aside(other)
        _restart_silences(draft)
        step = graph.add_step(run, signal.stage, Origin.INTERRUPT, needs=earlier, params=signal.params)
        if run.state is State.FINISHED:
            run.state = State.ACTIVE
    detail = signal.params.text if isinstance(signal.params, CommandParams) else None
    draft.record("requested", step, by_person=True, detail=detail)


def _resume(draft: Draft) -> None:
    run = draft.run
    blocked = [step for step, _ in run.waiting_steps(WaitFor.BLOCKED, WaitFor.BUDGET)]
    if not (blocked or run.halt or run.state is State.PAUSED):
        raise Rejected(Why.NOTHING_TO_RESUME)
    run.state, run.halt = State.ACTIVE, None
    for step in blocked:
        waits.retry(step)
    _restart_silences(draft)
    draft.record("resumed", by_person=True)


def _cancel(draft: Draft, signal: Cancel) -> None:
    run = draft.run
    run.state, run.ended_because, run.halt = State.CANCELLED, signal.reason, None
    run.merged_early = signal.merged
    for step in run.steps.values():
        graph.set_aside(step)
    draft.record("cancelled", by_person=True, detail=signal.reason)


def _conclude(draft: Draft, signal: Conclude) -> None:
    run = draft.run
    if step := run.step_of(signal.stage):
        draft.manifest.stage[step.stage].rule(signal.outcome)  # raises for an undeclared outcome
        draft.complete(step, signal.outcome)
    graph.drop(run, [step.id for step in graph.main_steps(run) if not step.complete])
    run.state, run.halt = State.ACTIVE, None
    draft.record("concluded", step, by_person=True, detail=signal.outcome)


def _set_budget(draft: Draft, signal: SetBudget) -> None:
    run = draft.run
    run.options.budget_usd = signal.usd
    run.requested = run.requested.overridden_by(StartOptions(budget_usd=signal.usd))
    for step, _ in run.waiting_steps(WaitFor.BUDGET):
        waits.retry(step)
    draft.record("budget_set", by_person=True, detail=f"{signal.usd:.2f}")


def _rerun(draft: Draft, signal: Rerun) -> None:
    if step := draft.run.step_of(signal.stage):
        graph.rework(draft.run, step)
        draft.record("reworked", step, by_person=True)


def _restart_silences(draft: Draft) -> None:
    for step in draft.run.steps.values():
        if step.wait:
            waits.restart_silence(draft, step.wait)
