"""The one function that changes a run. It is pure, and knows no stage by name."""

from dataclasses import dataclass
from datetime import datetime

from stages.framework.engine import graph, waits
from stages.framework.engine.apply_outcome import apply_outcome, follow_rule
from stages.framework.engine.checkpoint import (
    AuditEntry,
    Checkpoint,
    Origin,
    State,
    Status,
    Step,
    Wait,
    WaitFor,
    digest,
)
from stages.framework.engine.draft import Draft
from stages.framework.engine.manifest import Manifest
from stages.framework.engine.outcome import Handoff, Outcome
from stages.framework.engine.published import record_published
from stages.framework.engine.restore import restore
from stages.framework.engine.signals import (
    Claim,
    Finish,
    Halt,
    IssuesFiled,
    Lapse,
    PersonSignal,
    PullRequestOpened,
    Pushed,
    Rejected,
    Restore,
    Signal,
    Signed,
    Start,
    Tick,
    WaitShown,
    Why,
)
from stages.framework.engine.steering import steer, stop_work

MAX_LAPSES = 5


@dataclass(frozen=True)
class Transition:
    """The new checkpoint, and what must be stored with it in the same write."""

    checkpoint: Checkpoint
    audit: list[AuditEntry]
    texts: dict[str, str]  # new artifacts, by digest


def transition(checkpoint: Checkpoint | None, signal: Signal, manifest: Manifest, now: datetime) -> Transition:
    """Apply a signal to a run, and return the new state. Raises `Rejected` if the signal does not apply."""
    act = signal.act if isinstance(signal, PersonSignal) else None
    if act and checkpoint and checkpoint.has_heard(act.id, act.at):
        raise Rejected(Why.REPEATED)
    if isinstance(signal, Start):
        run = _next_attempt(checkpoint, signal, now)
    elif isinstance(signal, Restore):
        if checkpoint:
            raise Rejected(Why.ALREADY_RUNNING)
        run = signal.run.model_copy(deep=True)
    elif checkpoint:
        run = checkpoint.model_copy(deep=True)
    else:
        raise Rejected(Why.NO_RUN)
    run.version += 1
    if act:
        run.acts_seen.append(act.id)
    draft = Draft(run, manifest, now, act)
    _apply(draft, signal)
    _settle(draft)
    return Transition(run, draft.audit, draft.texts)


def _apply(draft: Draft, signal: Signal) -> None:
    match signal:
        case Start():
            graph.follow_route(draft.run, signal.route, draft.manifest.route[signal.route].layers)
            draft.record("started", by_person=True, detail=signal.route, artifacts=draft.store(signal.artifacts))
        case Restore():
            restore(draft, signal)
        case Claim():
            _claim(draft, signal)
        case Finish():
            apply_outcome(draft, _leased(draft.run, signal), signal.outcome)
        case Lapse(handed_back=True):
            step = _leased(draft.run, signal)
            draft.record("handed_back", step)
            graph.set_aside(step)
        case Lapse():
            _lapse(draft, _leased(draft.run, signal))
        case Tick():
            _answer_silence(draft)
        case Halt():
            _halt(draft, signal)
        case WaitShown():
            _note_shown(draft, signal)
        case Signed() | Pushed() | PullRequestOpened() | IssuesFiled():
            record_published(draft.run, signal)
        case _:
            steer(draft, signal)


def _next_attempt(previous: Checkpoint | None, signal: Start, now: datetime) -> Checkpoint:
    """Return a new run, numbered after the previous one on the same issue."""
    if previous and not previous.ended:
        raise Rejected(Why.ALREADY_RUNNING)
    return Checkpoint(
        repository_id=signal.repository_id,
        number=signal.number,
        attempt=previous.attempt + 1 if previous else 1,
        version=previous.version if previous else 0,
        acts_seen=list(previous.acts_seen) if previous else [],
        heard_until=previous.heard_until if previous else None,
        title=signal.title,
        route=signal.route,
        started_by=signal.act.by,
        started_at=now,
        requested=signal.requested,
        pull_request=signal.number if signal.on_pull_request else None,
    )


def _claim(draft: Draft, signal: Claim) -> None:
    step = next((step for step in graph.runnable(draft.run) if step.id == signal.step), None)
    if step is None:
        raise Rejected(Why.NOT_RUNNABLE)
    step.status, step.outcome = Status.IN_PROGRESS, None
    step.lease, step.started_at = signal.lease, draft.now
    step.attempt += 1
    if not step.began_on and draft.run.branch:
        step.began_on = draft.run.branch.head
    step.inputs = draft.digests(draft.manifest.stage[step.stage].reads)
    draft.record("claimed", step)


def _leased(run: Checkpoint, signal: Finish | Lapse) -> Step:
    """Return the signal's step, if its sender still holds the lease."""
    if run.leases().get(signal.step) != signal.lease:
        raise Rejected(Why.LEASE_LOST)
    return run.steps[signal.step]


def _lapse(draft: Draft, step: Step) -> None:
    """Requeue a step whose worker has stopped, or block it if that keeps happening."""
    step.lapses += 1
    draft.record("lease_lapsed", step)
    keeps_lapsing = step.lapses % MAX_LAPSES == 0  # after `/resume`, it gets as many tries again
    if not keeps_lapsing or step.origin is Origin.ASIDE:
        graph.set_aside(step)
    else:  # it may be the step that kills its workers
        message = f"{MAX_LAPSES} workers have stopped while running this step. The operator's log may say why."
        apply_outcome(draft, step, Outcome(handoff=Handoff(WaitFor.BLOCKED, message)))


def _answer_silence(draft: Draft) -> None:
    """Take the recommended choice at each wait whose deadline has passed."""
    if draft.run.state is not State.ACTIVE:
        return
    for step, wait in draft.run.waiting_steps():
        if wait.deadline and wait.deadline <= draft.now:
            reason = f"took the recommendation after {draft.mode.silence_hours:g} silent hours"
            if step.gate:
                waits.pass_gate(draft, step, step.gate, reason=reason)
            elif step.outcome:
                draft.record("decided", step, digest=wait.digest, detail=reason)
                follow_rule(draft, step, Outcome(step.outcome))


def _halt(draft: Draft, signal: Halt) -> None:
    """Block the whole run."""
    run = draft.run
    if run.state is State.CANCELLED:
        raise Rejected(Why.ENDED)
    if run.halt:
        raise Rejected(Why.REPEATED)
    stop_work(draft)
    if run.state is State.FINISHED:  # its last commits were not pushed, so it is not finished after all
        run.state = State.ACTIVE
    run.halt = Wait(
        waits_for=WaitFor.BLOCKED, digest=digest(signal.message), opened_in=run.version, message=signal.message
    )
    draft.record("halted", digest=run.halt.digest)


def _note_shown(draft: Draft, signal: WaitShown) -> None:
    """Record that people can now read about a wait, and start its deadline."""
    for wait in [draft.run.halt, *(step.wait for step in draft.run.steps.values())]:
        if wait and not wait.shown and (wait.digest, wait.opened_in) == (signal.digest, signal.opened_in):
            wait.shown = signal.shown
            waits.restart_silence(draft, wait)


def _settle(draft: Draft) -> None:
    """Advance every step that needs no worker, and finish the run if none is left."""
    run = draft.run
    while any(_settle_step(draft, step) for step in graph.runnable(run)):
        pass  # each step that advances may make others runnable
    if run.state is State.ACTIVE and not run.halt and all(step.complete for step in graph.main_steps(run)):
        run.state = State.FINISHED
        draft.record("ended")


def _settle_step(draft: Draft, step: Step) -> bool:
    """Advance a gate, a step that the rigor skips, or one whose result still holds. Return whether it did."""
    if step.gate:
        waits.reach_gate(draft, step, step.gate)
        return True
    stage = draft.manifest.stage[step.stage]
    if not draft.manifest.reaches(draft.run.options.rigor, stage.min_rigor):
        draft.complete(step, "skipped")
        return True
    was_only_reset = step.origin is Origin.ROUTE and step.status is Status.PENDING and step.outcome == "done"
    if was_only_reset and stage.reads and step.inputs == draft.digests(stage.reads):
        draft.complete(step, step.outcome)
        draft.record("kept", step)
        return True
    return False
