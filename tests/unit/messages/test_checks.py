"""The plan, proof and review checks, and how findings are listed."""

import pytest

from bot.messages.checks import checks_for
from bot.messages.findings import finding_list, tally
from stages.building.tasks.assignment import fingerprint
from stages.framework.artifacts.acceptance import Acceptance
from stages.framework.artifacts.access import Artifacts
from stages.framework.artifacts.campaign import INTEGRATION, Integration
from stages.framework.artifacts.proof import BuiltTask, Evidence, Proof
from stages.framework.artifacts.review import Review, Waiver
from stages.framework.engine.checkpoint import Approval, WaitFor
from stages.toolkit.verify.result import FloorResult, Verdict
from tests.support import calc
from tests.support.run_states import WAIT_ID, cancelled, finding, plan, review, run_at, spec, view_of

TREE = "7ree"
PLANNED = spec() | plan()
PASSED = FloorResult(floor="tests", verdict=Verdict.PASS, summary="2 passed")
WAIVER = Waiver(by="octocat", reason="We accept it", findings=["F1"])


def proof(failed_before="assertion"):
    artifacts = Artifacts(PLANNED)
    task = BuiltTask(
        **dict.fromkeys(["step", "title", "before", "after", "message", "summary", "model"], ""),
        number=1,
        fingerprint=fingerprint(artifacts, artifacts.plan.task(1)),
        kind="test",
        requirements=["R1"],
        files=[],
        witnesses=[Evidence(name="test_it", requirements=["R1"], before=failed_before)],
    )
    return Proof(tasks=[task]).artifacts()


def reviewed(*findings, **fields):
    return review(*findings, **{"tree": TREE, "reviewed_tree": TREE, "ladder": [PASSED], "axes": ["all"]} | fields)


def failed_acceptance():
    checks = [{"id": "A1", "requirement": "R1", "passed": False, "finding": "F1"}]
    return Acceptance(tree=TREE, checks=checks).artifacts()


def checks(texts, run=None):
    view = view_of(run or run_at("pull_review", route="review"), texts)
    return {check.name.removeprefix("Arcus / "): check for check in checks_for(view, TREE)}


def approved(by):
    return run_at("baseline", approvals=[Approval(gate="plan", digest="", by=by, baseline={})])


@pytest.mark.parametrize(
    ("run", "conclusion", "title", "button"),
    [
        (run_at("gate:plan"), "action_required", "The plan waits for approval", WAIT_ID),
        (approved("octocat"), "success", "Approved by octocat", ""),
        (approved(""), "success", "Passed in mode gated", ""),
        (cancelled(), "cancelled", "The run was cancelled", ""),
    ],
)
def test_the_plan_check(run, conclusion, title, button):
    check = checks(PLANNED, run)["plan"]

    assert (check.conclusion, check.title, check.approves) == (conclusion, title, button)


@pytest.mark.parametrize(
    ("texts", "conclusion", "title"),
    [
        (reviewed(), "success", "1 of 1 requirements seen to fail, then pass"),
        (reviewed() | proof(failed_before=""), "neutral", "Unproved: R1"),
        (reviewed(finding(axis="ladder")), "failure", "An automatic check failed"),
        (
            reviewed(ladder=[FloorResult.escalate("tests", "No report")]),
            "action_required",
            "An automatic check could not decide",
        ),
        (reviewed(ladder=[FloorResult(floor="tests", verdict=Verdict.SKIPPED)]), "neutral", "No tests are configured"),
        (reviewed(finding(axis="acceptance")) | failed_acceptance(), "failure", "Acceptance: FAIL"),
        (reviewed(finding(axis="acceptance"), waivers=[WAIVER]) | failed_acceptance(), "neutral", "Acceptance: WAIVED"),
    ],
)
def test_the_proof_check(texts, conclusion, title):
    check = checks(PLANNED | proof() | texts)["proof"]

    assert (check.conclusion, check.title) == (conclusion, title)


def test_the_proof_check_of_a_pull_request_with_no_spec_shows_the_automatic_checks():
    check = checks(reviewed())["proof"]

    assert (check.conclusion, check.title) == ("success", "The automatic checks pass")
    assert "| tests | pass | 2 passed |" in check.summary


@pytest.mark.parametrize(("tests", "conclusion"), [({"R1": ["test_it"]}, "success"), ({}, "neutral")])
def test_the_proof_check_of_a_campaign_counts_its_scenarios(tests, conclusion):
    check = checks(spec() | {INTEGRATION: Integration(tree=TREE, tests=tests).model_dump_json()})["proof"]

    assert (check.conclusion, check.title) == (conclusion, f"{len(tests)} of 1 scenarios have a passing test")


@pytest.mark.parametrize(
    ("texts", "conclusion", "title", "levels"),
    [
        (reviewed(), "success", "Nothing blocks: no open finding", []),
        (reviewed(finding(1, "suggestion")), "success", "Nothing blocks: 1 suggestion", ["notice"]),
        (reviewed(finding()), "failure", "Changes requested: 1 critical", ["failure"]),
        (reviewed(finding(), waivers=[WAIVER]), "neutral", "Waived: 1 waived finding", ["failure"]),
        (reviewed(finding(status="dismissed")), "success", "Nothing blocks: no open finding", []),
        (reviewed(axes=[]), "neutral", "No review took place", []),
        (reviewed(reviewed_tree="older"), "skipped", "No review took place", []),
    ],
)
def test_the_review_check(texts, conclusion, title, levels):
    check = checks(texts)["review"]

    assert (check.conclusion, check.title) == (conclusion, title)
    assert [annotation["annotation_level"] for annotation in check.annotations] == levels


def test_a_blocked_review_fails_its_check():
    assert checks({}, run_at("code_review", WaitFor.BLOCKED))["review"].conclusion == "failure"


@pytest.mark.parametrize(
    "texts",
    [
        pytest.param(reviewed(tree="older"), id="the code has changed"),
        pytest.param(reviewed() | plan(calc.task(description="Another way.")), id="the plan has changed"),
    ],
)
def test_evidence_for_something_else_is_not_shown(texts):
    assert checks(PLANNED | proof() | texts, run_at("plan")) == {}


def test_findings_are_counted_by_severity():
    findings = [finding(1, "warning"), finding(2, "warning"), finding(3), finding(4, status="fixed")]

    assert tally(Review(findings=findings)) == "1 critical, 2 warnings"


def test_the_worst_findings_are_listed_first_and_the_rest_are_folded():
    listed = finding_list([*(finding(number, "suggestion") for number in range(1, 17)), finding(17, path="")])

    assert listed.startswith("- **F17** (critical, spec): A critical thing\n- **F1** (suggestion, spec) in `calc/")
    assert "<summary>2 more" in listed
