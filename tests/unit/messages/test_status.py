"""The status comment and label, the comment at a run's end, and a run's progress in a terminal."""

import pytest

from bot.messages.endings import ending_text
from bot.messages.progress import progress_line, rendered
from bot.messages.status import label_of, status_text
from stages.framework.artifacts.access import CONTEXT_SYNC
from stages.framework.engine.checkpoint import Approval, AuditEntry, Origin, WaitFor
from stages.framework.engine.manifest import load_manifest
from stages.framework.engine.params import TaskParams
from stages.toolkit.verify.result import FloorResult
from tests.support.run_states import NOON, cancelled, finding, finished, paused, review, run_at, view_of, with_step

BUILDING = with_step(run_at("branch"), "task", Origin.SPAWNED, ["branch"], TaskParams(task=1, title="Add double"))
APPROVED = run_at("test_plan", approvals=[Approval(gate="plan", digest="", by="octocat", baseline={})])


@pytest.mark.parametrize(
    ("run", "label", "headline"),
    [
        (run_at("plan"), "arcus:working", "Arcus is working"),
        (run_at("gate:plan"), "arcus:waiting", "Arcus is waiting for a maintainer"),
        (run_at("plan", WaitFor.BUDGET), "arcus:blocked", "Arcus is blocked"),
        (run_at("deliver", WaitFor.MERGE), "arcus:ready", "Ready to merge"),
        (paused(), "arcus:waiting", "Paused"),
        (cancelled(), None, "Cancelled"),
        (finished(), None, "Delivered"),
        (finished("review"), None, "Finished"),
    ],
)
def test_the_label_and_the_headline(run, label, headline):
    assert label_of(run) == label
    assert status_text(view_of(run)).startswith(f"### {headline}\n")


@pytest.mark.parametrize(
    ("run", "phrase"),
    [
        (run_at("plan"), "- ✅ Write the spec\n"),
        (run_at("plan"), "- ⏳ Plan\n- ⬜ Critique the plan\n- ⬜ Plan the tests\n- ⬜ Review\n"),
        (run_at("plan"), "#2 · spent $1.50 of $20 · mode `gated` · rigor `full`"),
        (run_at("gate:plan"), "- ✋ The plan gate\n"),
        (run_at("gate:plan"), "The details are on #2."),
        (APPROVED, "- ✅ The plan gate, approved by octocat\n"),
        (BUILDING, "Plan the tests\n- ⬜ Task 1: Add double\n- ⬜ Review"),
        (with_step(run_at("plan"), "revise"), "- ⬜ Read the request\n- ✅ Check the repository"),
        (run_at("delegate", WaitFor.CHILDREN, route="campaign"), "- ⏳ Children"),
    ],
)
def test_the_status_shows_how_far_the_run_has_come(run, phrase):
    assert phrase in status_text(view_of(run))


@pytest.mark.parametrize(("stage", "is_shown"), [("plan", True), ("gate:plan", False)])
def test_a_delay_is_shown_only_while_arcus_works(stage, is_shown):
    assert ("number 1 in line" in status_text(view_of(run_at(stage), delay="number 1 in line"))) is is_shown


@pytest.mark.parametrize(
    ("run", "texts", "phrase"),
    [
        (cancelled(), {}, "Cancelled: maintainer said `/cancel`. The branch and the pull request are left"),
        (cancelled(pull_request=None), {}, "`/cancel`. Spent: $1.50. `/start` starts a new run."),
        (cancelled("pull_review", route="review"), {}, "`/review` starts a new run."),
        (finished(), {}, "Delivered. Spent: $1.50."),
        (finished(outcome="nothing_to_merge"), {}, "nothing needed to change"),
        (finished(outcome="merged_early"), {}, "merged while I was still working"),
        (finished(outcome="merged_unproved"), {}, "changes that came after my proof"),
        (finished("review"), {}, "Reviewed: nothing blocks this (no open finding)"),
        (finished("review"), review(finding()), "Reviewed: changes requested (1 critical)\n\n- **F1**"),
        (finished("review"), review(ladder=[FloorResult.escalate("tests", "No report")]), "could not tell"),
        (finished("sync"), {}, "needed no update"),
        (finished("sync"), {CONTEXT_SYNC: "Two now."}, "is up to date\n\nTwo now."),
    ],
)
def test_the_last_comment_says_how_the_run_ended(run, texts, phrase):
    assert phrase in ending_text(view_of(run, texts))


def test_a_delivered_campaign_adds_what_its_children_spent():
    view = view_of(finished("campaign"), children={1: finished()}, children_usd=3)

    assert ending_text(view) == "Delivered. Spent: $1.50, and $3.00 by the children."


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"event": "claimed", "step": "plan"}, "plan Plan"),
        ({"event": "claimed", "step": "task_1"}, "task_1 Add double"),
        ({"event": "refused", "step": "plan", "detail": "R1\nhas no task"}, "plan refused: R1 has no task"),
        ({"event": "gate_passed", "step": "gate:plan", "by": "octocat"}, "gate:plan approved by octocat"),
        ({"event": "finished", "step": "code_review", "detail": "changes_requested"}, "code_review changes requested"),
        ({"event": "finished", "step": "plan", "detail": "done"}, None),
        ({"event": "claimed", "step": "baseline"}, None),
        ({"event": "started"}, None),
    ],
)
def test_a_line_of_progress(entry, words):
    line = progress_line(BUILDING, load_manifest(), AuditEntry(at=NOON, **entry))

    assert (line and " ".join(line.plain.split())) == words


@pytest.mark.parametrize(("unfolded", "shown"), [(False, "▸ More"), (True, "**More** text")])
def test_a_terminal_shows_a_folded_section_on_request(unfolded, shown):
    assert rendered("<details><summary>More</summary> text</details>", unfolded=unfolded).markup == shown
