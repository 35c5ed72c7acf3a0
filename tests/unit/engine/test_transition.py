"""Short runs on made-up routes, through the transition function alone."""

from datetime import UTC, datetime, timedelta

import pytest

from bot.messages.run_view import RunView
from bot.messages.status import status_text
from stages.framework.artifacts.access import Artifacts
from stages.framework.engine import signals
from stages.framework.engine.checkpoint import Checkpoint, Options, Shown
from stages.framework.engine.graph import runnable
from stages.framework.engine.manifest import Manifest, Undeclared, load_manifest
from stages.framework.engine.outcome import NewStep, Outcome
from stages.framework.engine.params import NO_PARAMS, TaskParams
from stages.framework.engine.properties import has_unbuilt_tasks, is_docs_only
from stages.framework.engine.transition import transition
from stages.framework.runtime.children import child_state
from stages.toolkit.agents.interface import Usage

NOON = datetime(2027, 1, 1, 12, tzinfo=UTC)
SHOWN = {name: "text" for gate in load_manifest().gate.values() for name in gate.shows}


def act(name):
    return signals.Act(name, "maintainer", NOON)


class Run:
    """A run whose route is `scaffold` and then these steps. `scaffold` has finished."""

    def __init__(self, *steps, questions=0, **options):
        data = load_manifest().model_dump()
        data["stage"]["context_pack"]["on"] = {"done": {"spawn": "pull_review"}}  # a second stage that spawns
        data["route"]["mine"] = {"kind": "change", "steps": ["scaffold", *steps]}
        self.manifest, self.state = Manifest.model_validate(data), None
        self.send(signals.Start(act("start"), 1, 1, "mine"))
        self.finish("scaffold", Outcome(artifacts=SHOWN, options=Options(**options), open_questions=questions))

    def send(self, signal, hours=0):
        self.state = transition(self.state, signal, self.manifest, NOON + timedelta(hours=hours)).checkpoint

    def finish(self, step, outcome):
        self.send(signals.Claim(step, "lease"))
        self.send(signals.Finish(step, "lease", outcome))

    def show_wait(self):
        [wait] = self.state.waits()
        self.send(signals.WaitShown(wait.digest, wait.opened_in, Shown(at=NOON)))


def test_a_route_is_data_alone():
    run = Run("gate:plan", ["closure", "context_pack"], "deliver", mode="afk")
    assert [step.id for step in runnable(run.state)] == ["closure", "context_pack"]


@pytest.mark.parametrize("name", ["changes_requsted", "done"])
def test_an_undeclared_outcome_is_an_error(name):
    with pytest.raises(Undeclared, match=name):
        Run("code_review", "closure").finish("code_review", Outcome(name))


@pytest.mark.parametrize(
    ("gate", "options", "waits"),
    [
        ("plan", {"mode": "gated"}, True),
        ("plan", {"mode": "gated", "stop_after": []}, False),
        ("plan", {"mode": "gated", "stop_after": ["test_plan"]}, True),  # this route lacks that gate
        ("plan", {"mode": "intelligent"}, False),
        ("plan", {"mode": "intelligent", "questions": 1}, True),
        ("plan", {"mode": "afk", "questions": 1}, False),
        ("test_plan", {"mode": "gated"}, False),
        ("test_plan", {"mode": "gated", "questions": 1}, False),
        ("test_plan", {"mode": "gated", "stop_after": ["test_plan"]}, True),
        ("test_plan", {"mode": "hold"}, True),
        ("code_review", {"mode": "afk", "rigor": "extreme"}, True),
        ("grill", {"mode": "hold"}, False),
        ("grill", {"mode": "hold", "questions": 1}, True),
        ("design", {"mode": "afk"}, True),
        ("fan_out", {"mode": "gated", "stop_after": []}, True),
        ("fan_out", {"mode": "intelligent"}, False),
    ],
)
def test_whether_a_gate_waits(gate, options, waits):
    assert bool(Run(f"gate:{gate}", "closure", **options).state.waits()) == waits


@pytest.mark.parametrize(
    ("mode", "signal", "sent_at", "now", "passed"),
    [
        ("hitl", signals.Remark, 0, 3.9, False),
        ("hitl", signals.Remark, 0, 4, True),
        ("hitl", signals.Remark, 3, 6, False),
        ("hitl", signals.Wake, 3, 4, True),
        ("hold", signals.Remark, 0, 99, False),
    ],
)
def test_only_four_silent_hours_in_hitl_pass_a_gate(mode, signal, sent_at, now, passed):
    run = Run("gate:plan", "closure", mode=mode)
    run.show_wait()
    run.send(signal(act("later")), hours=sent_at)
    run.send(signals.Tick(), hours=now)
    assert run.state.has_completed("gate:plan") == passed


@pytest.mark.parametrize(("outcome", "docs_only"), [("docs_only", True), ("small", False), ("done", False)])
def test_the_outcome_of_the_spec_says_whether_a_run_is_docs_only(outcome, docs_only):
    run = Run("spec_finalizer")
    run.finish("spec_finalizer", Outcome(outcome))
    assert is_docs_only(run.state) == docs_only


def test_the_status_lists_each_spawned_step_after_its_own_parent():
    run = Run("context_pack", "plan", "branch", "closure")
    run.finish("context_pack", Outcome(steps=[NewStep(NO_PARAMS)]))
    run.finish("pull_review_1", Outcome("approved"))
    run.finish("plan", Outcome())
    run.finish("branch", Outcome(steps=[NewStep(TaskParams(task=n, title="t"), wave=n) for n in (1, 2)]))
    view = RunView(run.state, Artifacts({}), run.manifest, Usage(), None, 20, "", {}, 0)
    assert [line[4:] for line in status_text(view).splitlines() if line.startswith("- ")] == [
        "Check the repository",
        "Read the code",
        "Review",
        "Plan",
        "Task 1: t",
        "Task 2: t",
        "Final checks",
    ]


@pytest.mark.parametrize(("parent", "unbuilt"), [("branch", True), ("context_pack", False)])
def test_only_a_spawned_task_counts_as_unbuilt_work(parent, unbuilt):
    run = Run(parent, "closure")
    run.finish(parent, Outcome(steps=[NewStep(NO_PARAMS)]))
    assert has_unbuilt_tasks(run.state) == unbuilt


MERGED = "the pull request was merged before I had finished with it"


@pytest.mark.parametrize(("reason", "merged", "state"), [("any words", True, "delivered"), (MERGED, False, "lost")])
def test_a_cancelled_child_is_delivered_only_if_it_was_merged(reason, merged, state):
    run = Run("deliver")
    run.send(signals.Cancel(act("cancel"), reason, merged))
    assert child_state(Checkpoint.model_validate_json(run.state.model_dump_json())) == state


def test_a_child_that_the_first_release_cancelled_for_an_early_merge_is_delivered():
    run = Run("deliver")
    run.send(signals.Cancel(act("cancel"), MERGED))
    stored = run.state.model_dump_json(exclude={"merged_early"})
    assert child_state(Checkpoint.model_validate_json(stored)) == "delivered"
