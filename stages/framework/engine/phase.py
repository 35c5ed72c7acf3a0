"""A run's phase: who it waits for, in one word. The status label, the dashboard and a campaign all show it."""

from enum import StrEnum

from stages.framework.engine.checkpoint import Checkpoint, State, WaitFor


class Phase(StrEnum):
    BLOCKED = "blocked"
    WAITING = "waiting"
    READY = "ready"
    WORKING = "working"
    ENDED = "ended"


_OF_WAITS = {  # the most pressing first
    WaitFor.BLOCKED: Phase.BLOCKED,
    WaitFor.BUDGET: Phase.BLOCKED,
    WaitFor.GATE: Phase.WAITING,
    WaitFor.CONSENT: Phase.WAITING,
    WaitFor.DECISION: Phase.WAITING,
    WaitFor.MERGE: Phase.READY,
}


def phase_of(run: Checkpoint) -> Phase:
    if run.ended:
        return Phase.ENDED
    if run.state is State.PAUSED:
        return Phase.WAITING
    awaited = {wait.waits_for for wait in run.waits()}
    return next((phase for kind, phase in _OF_WAITS.items() if kind in awaited), Phase.WORKING)
