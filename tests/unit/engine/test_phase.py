from datetime import UTC, datetime

import pytest

from stages.framework.engine.checkpoint import Checkpoint, Shown, State, Status, Step, Wait, WaitFor
from stages.framework.engine.phase import phase_of
from stages.framework.runtime.children import child_state

NOW = datetime(2026, 1, 1, tzinfo=UTC)
SHOWN = Shown(at=NOW)


def a_run(state, *kinds, shown=SHOWN):
    waits = {kind: Wait(waits_for=kind, digest="", opened_in=1, shown=shown) for kind in kinds}
    steps = {kind: Step(id=kind, stage="any", status=Status.AWAITING_HANDOFF, wait=waits[kind]) for kind in kinds}
    facts = {"repository_id": 1, "number": 1, "title": "", "route": "story", "started_by": "", "started_at": NOW}
    return Checkpoint(**facts, state=state, steps=steps)


@pytest.mark.parametrize(
    ("state", "waits", "expected"),
    [
        (State.ACTIVE, [], "working"),
        (State.ACTIVE, [WaitFor.CHILDREN], "working"),
        (State.ACTIVE, [WaitFor.GATE], "waiting"),
        (State.ACTIVE, [WaitFor.MERGE], "ready"),
        (State.ACTIVE, [WaitFor.MERGE, WaitFor.CONSENT], "waiting"),
        (State.ACTIVE, [WaitFor.GATE, WaitFor.BUDGET], "blocked"),
        (State.PAUSED, [WaitFor.MERGE], "waiting"),
        (State.PAUSED, [WaitFor.BLOCKED], "waiting"),
    ],
)
def test_a_campaign_shows_a_child_in_the_phase_that_its_label_shows(state, waits, expected):
    run = a_run(state, *waits)

    assert phase_of(run) == child_state(run) == expected


def test_a_child_is_not_ready_for_its_campaign_until_people_have_been_told():
    assert child_state(a_run(State.ACTIVE, WaitFor.MERGE, shown=None)) == "working"
