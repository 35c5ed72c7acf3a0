"""The comments that ask a person to act."""

from datetime import timedelta

import pytest

from bot.messages.waits import wait_text
from stages.framework.artifacts.access import CONTEXT_SYNC, REPRODUCTION, SURVEY, Artifacts, BaseSurvey, Reproduction
from stages.framework.artifacts.critique import Critique, Flag
from stages.framework.artifacts.test_plan import TEST_PLAN, CasePlan
from stages.framework.engine.checkpoint import Status, WaitFor
from stages.toolkit.agents.interface import Usage
from tests.support import calc
from tests.support.run_states import NOON, a_wait, finding, plan, review, run_at, spec, view_of, with_options, with_step

PLANNED = spec() | plan()
FLAG = Flag(id="C1", lens="all", blocking=True, title="Floats are forgotten", detail="Say so.")


def text_for(run, texts=PLANNED, **fields):
    step, wait = (None, run.halt) if run.halt else run.waiting_steps()[0]
    return wait_text(view_of(run, texts, **fields), step, wait)


def survey(**fields):
    return {SURVEY: BaseSurvey(**fields).model_dump_json()}


def reproduction(**fields):
    return {REPRODUCTION: Reproduction(**fields).model_dump_json()}


def cases(count):
    listed = [calc.case(1, "Happy Path", "R1", "2 gives 4") | {"id": f"T{n + 1}"} for n in range(count)]
    return {TEST_PLAN: CasePlan(cases=listed).render()}


def deciding(stage, outcome, bound_reached=False):
    return run_at(stage, a_wait(WaitFor.DECISION, bound_reached=bound_reached), outcome=outcome)


@pytest.mark.parametrize(
    ("texts", "phrase"),
    [
        ({}, "### Confirm the plan: Add double\n\nDoubles."),
        ({}, "| 1. Add double | `calc/double.py`, `tests/test_double.py` | tests |"),
        ({}, "**Risks**\nNone foreseen."),
        ({}, "id `abc123`"),
        (spec(questions=[calc.QUESTION]), "### Choose, then confirm the plan"),
        (spec(questions=[calc.QUESTION]), "- a: **Accept them** (recommended: add does)\n- b: Refuse them"),
        (spec(questions=[calc.QUESTION]), "with the recommended answers · `/answer 1: b`"),
        (spec(assumptions=["n is whole"]), "**Assumptions**\n- n is whole"),
        (plan(calc.task(files=list("abcde"), proof="manual")), "`a`, `b`, `c`, 2 more | **by hand** |"),
        (plan(*map(calc.task, range(1, 11))), "<summary>2 more tasks"),
        (plan(risks=list("abcde")), "<summary>2 more risks"),
        (plan(changes_expectations=["tests/test_add.py"]), "will change: `tests/test_add.py`"),
        (plan(for_a_person=["Rotate the key"]), "Left for a person: Rotate the key"),
        (plan(workflows=[{"path": ".github/workflows/a.yml", "content": "on: push\n"}]), "comes as a patch"),
        (survey(rivals=[8, 9]), "meant to fix this issue: #8, #9"),
        (survey(failing=["a", "b"]), "2 of the existing tests fail before any change"),
        (reproduction(test="t.py::a", message="2 != 4"), "**Reproduced:** `t.py::a` fails today"),
        (reproduction(message="Tried 0."), "could not reproduce the bug.** Tried 0."),
        (Artifacts({}).with_request("octocat", "use addition"), "Revised for octocat: use addition"),
        (Critique(flags=[FLAG.model_copy(update={"status": "resolved"})]).artifacts(), "Critique: 1 resolved"),
    ],
)
def test_the_plan_gate(texts, phrase):
    assert phrase in text_for(run_at("gate:plan"), PLANNED | texts)


@pytest.mark.parametrize(
    ("rigor", "usage", "estimate"),
    [
        ("bare", Usage(cost_usd=1), "roughly $1.00 more and 4 min; spent so far $1.00 of $20"),
        ("light", Usage(cost_usd=1), "roughly $1.50 more"),
        ("full", Usage(cost_usd=1), "roughly $3.50 more"),
        ("full", Usage(input_tokens=1200, priced=False), "roughly 4 min; spent so far 1,200 tokens"),
    ],
)
def test_the_plan_gate_estimates_the_rest_from_what_planning_took(rigor, usage, estimate):
    run = with_options(run_at("gate:plan"), rigor=rigor)
    for step in run.steps.values():
        step.started_at, step.ended_at = NOON, NOON + timedelta(minutes=1)

    assert estimate in text_for(run, usage=usage)


@pytest.mark.parametrize(
    ("run", "texts", "phrases"),
    [
        (run_at("gate:test_plan"), cases(14), ["Confirm the test plan", "Task 1, T1 (Happy Path", "<summary>2 more"]),
        (run_at("gate:test_plan"), cases(0), ["No task is proved by test."]),
        (run_at("gate:implementation"), {}, ["Confirm the implementation", "| **R1** It doubles. |"]),
        (run_at("gate:code_review"), review(finding(1, "warning")), ["1 warning", "as an approving review does"]),
        (run_at("gate:context_sync"), {CONTEXT_SYNC: "Two now."}, ["Confirm the update to `.context/`", "Two now."]),
        (with_options(run_at("gate:plan"), mode="hitl"), {}, ["for 4 hours, I will approve it"]),
        (with_options(run_at("gate:plan"), spec_folder="s"), {}, ["/acme/calc/blob/arcus/1-1/s/plan.md)"]),
        (run_at("branch", WaitFor.CONSENT), {}, ["the plan did not name", "id `abc123`"]),
        (run_at("plan", WaitFor.BUDGET), {}, ["the budget is reached", "Spent: $1.50", "`/budget 40`"]),
        (with_options(run_at("plan", WaitFor.BUDGET), budget_usd=0.01), {}, ["`/budget 5`"]),
        (with_options(run_at("plan", WaitFor.BUDGET), budget_usd=80), {}, ["`/budget 100`"]),
        (run_at("plan", a_wait(WaitFor.BLOCKED, message="No key.")), {}, ["Blocked at “Plan”", "No key.", "`/resume`"]),
        (run_at("plan", halt=a_wait(WaitFor.BLOCKED)), {}, ["### Blocked: this needs you"]),
        (deciding("code_review", "changes_requested"), review(finding(3)), ["The review asks", "`/dismiss F3 reason`"]),
        (deciding("code_review", "changes_requested", True), review(finding(), round=3), ["After 3 rounds"]),
        (deciding("code_review", "halted"), review(finding(halt="it asks")), ["halts the run on F1, as it asks."]),
        (with_options(deciding("code_review", "changes_requested"), mode="hitl"), {}, ["I will fix them"]),
        (deciding("acceptance", "failed", True), {}, ["about acceptance", "have not made the tests pass"]),
        (deciding("acceptance", "disputed"), {}, ["The verifier doubts"]),
        (
            deciding("critique", "iterate"),
            Critique(course="iterate", flags=[FLAG]).artifacts(),
            ["all its rounds", "C1"],
        ),
        (deciding("critique", "escalate"), Critique(reason="No progress.").artifacts(), ["plan\n\nNo progress."]),
        (run_at("deliver", WaitFor.MERGE), {}, ["Ready for you to merge", "0 of 1", "No reviewer has read it."]),
        (run_at("deliver", WaitFor.MERGE), review(finding(1, "warning"), axes=["all"]), ["left 1 warning", "`/fix`"]),
    ],
)
def test_each_wait_says_what_it_is_and_how_to_reply(run, texts, phrases):
    text = text_for(run, PLANNED | texts)

    assert [phrase for phrase in phrases if phrase not in text] == [], text


def test_a_restored_run_asks_whether_to_go_on():
    waiting = {"status": Status.AWAITING_HANDOFF, "wait": a_wait(WaitFor.BLOCKED), "outputs": {"checked": ""}}

    assert "go on with this restored run?" in text_for(with_step(run_at("plan"), "restored", **waiting))


@pytest.mark.parametrize(
    ("route", "children", "phrase"),
    [("context", {}, "Read the change, then merge it"), ("campaign", {1: run_at("plan")}, "Every child is delivered")],
)
def test_a_ready_run_with_no_spec_claims_no_proof(route, children, phrase):
    assert phrase in text_for(run_at("deliver", WaitFor.MERGE, route=route), {}, children=children)


def test_a_long_cause_is_shortened_so_that_how_to_reply_stays():
    text = text_for(run_at("plan", a_wait(WaitFor.BLOCKED, message="A long line of output.\n\n" * 3000)))

    assert len(text) < 51_000 and text.endswith("`/cancel` ends the run.")
