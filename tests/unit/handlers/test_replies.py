"""The replies that depend on the state of the run."""

import pytest

from handlers import replies
from handlers.commands.table import with_prefix
from stages.framework.engine.checkpoint import Approval, Origin, Shown, Status, WaitFor
from stages.framework.engine.manifest import load_manifest
from stages.framework.engine.signals import Rejected
from stages.framework.engine.transition import transition
from tests.support.routing import signal_for
from tests.support.run_states import NOON, a_wait, cancelled, finished, paused, run_at, with_step

AT_GATE = run_at("gate:plan")
SHOWN_LATER = run_at("gate:plan", a_wait(WaitFor.GATE, shown=Shown(at=NOON.replace(hour=13))))
APPROVED = run_at("baseline", approvals=[Approval(gate="plan", digest="", by="octocat", baseline={})])
TWO_WAITS = with_step(
    run_at("blind_tests", WaitFor.CONSENT),
    "task",
    Origin.SPAWNED,
    status=Status.AWAITING_HANDOFF,
    wait=a_wait(WaitFor.CONSENT, digest="def456"),
)


@pytest.mark.parametrize(
    ("run", "phrase"),
    [
        (None, "There is no run here"),
        (cancelled(), "was cancelled. `/start`"),
        (finished(), "has finished. `/start`"),
        (paused(), "paused: `/resume`"),
        (AT_GATE, "at the plan gate (`abc123`). `/approve`"),
        (run_at("critique", WaitFor.DECISION), "critique needs you"),
        (run_at("code_review", WaitFor.DECISION), "`/fix`, `/dismiss F1 reason`"),
        (run_at("branch", WaitFor.CONSENT), "I need consent"),
        (run_at("plan", WaitFor.BLOCKED), "then comment `/resume`"),
        (run_at("plan", halt=a_wait(WaitFor.BLOCKED)), "then comment `/resume`"),
        (run_at("plan", WaitFor.BUDGET), "`/budget N`"),
        (run_at("delegate", WaitFor.CHILDREN, route="campaign"), "Its children are under way"),
        (run_at("deliver", WaitFor.MERGE), "ready: merge it"),
        (with_step(run_at("plan"), "revise"), "the request that came first"),
        (run_at("plan"), "I am working"),
    ],
)
def test_every_state_is_described_with_its_next_step(run, phrase):
    assert phrase in replies.state_and_next_step(run)


@pytest.mark.parametrize(
    ("body", "run", "phrase"),
    [
        *((body, None, "There is no run here") for body in ("/approve", "/cancel", "/pause", "/resume", "/budget 5")),
        ("/approve", cancelled(), "was cancelled"),
        ("/approve", paused(), "paused: `/resume`"),
        ("/start", AT_GATE, "There is already a run here"),
        ("/resume", AT_GATE, "neither paused nor blocked"),
        ("/approve 000000", AT_GATE, "Read my latest comment, then `/approve abc123`"),
        ("/approve", SHOWN_LATER, "came before I showed"),
        ("/approve", TWO_WAITS, "say which you mean: `/approve abc123` or `/approve def456`"),
        ("/approve", run_at("code_review", WaitFor.DECISION), "Nothing is waiting for approval. There are findings"),
        ("/approve", APPROVED, "The last approval was of the plan gate, by `octocat`"),
    ],
)
def test_a_signal_that_the_engine_rejects_gets_a_reply_that_says_why(body, run, phrase):
    with pytest.raises(Rejected) as rejection:
        transition(run, signal_for(body, run), load_manifest(), NOON)

    assert phrase in replies.rejected(rejection.value.why, run)


def test_the_prefix_is_added_to_commands_only():
    assert with_prefix("`/approve` or `/fix F1` in `/tmp`") == "`/arcus approve` or `/arcus fix F1` in `/tmp`"
