"""The messages of a campaign."""

import pytest

from bot.messages import campaign as messages
from bot.messages.waits import wait_text
from stages.framework.artifacts.brief import DESIGN, PRP, Brief
from stages.framework.artifacts.campaign import Campaign, CampaignChild
from stages.framework.artifacts.proof import Discovery
from stages.framework.engine.checkpoint import WaitFor
from stages.framework.engine.params import StartOptions
from tests.support import calc, epic
from tests.support.run_states import cancelled, finished, run_at, view_of

FILED = {"child-1": 11, "child-2": 12, "child-3": 13}
DELEGATING = run_at("delegate", WaitFor.CHILDREN, route="campaign", issues=FILED)


def campaign(*blockers, **fields):
    return Campaign(children=epic.slices(*blockers), share_usd=5, **fields).artifacts()


@pytest.mark.parametrize(
    ("gate", "texts", "phrases"),
    [
        (
            "grill",
            Brief(round=2, questions=[calc.QUESTION]).artifacts(),
            ["round 2 of the interview", "`/answer 1: b`"],
        ),
        ("design", {DESIGN: "# Design\n\n## Why\n\nSmall.\n\n## How\n"}, ["the design\n\nSmall.\n\n**Reply:**"]),
        ("prp", {PRP: "# PRP\n"}, ["Confirm the PRP", "All of prp.md"]),
        ("fan_out", campaign([], [1]), ["the 2 children", "| 2. Part 2 | 1 | `afk` |", "$10 in all, $5 for each"]),
        ("fan_out", campaign(*[[]] * 12, landing="stack"), ["| and 2 more | | |", "form a chain"]),
    ],
)
def test_a_gate(gate, texts, phrases):
    run = run_at(f"gate:{gate}", route="campaign")

    text = wait_text(view_of(run, texts), *run.waiting_steps()[0])

    assert [phrase for phrase in phrases if phrase not in text] == [], text


def test_the_status_has_a_graph_and_a_task_list():
    view = view_of(DELEGATING, campaign([], [1]), children={1: finished()}, children_usd=2)

    status = messages.children_status(view)

    assert 'c1["✅ 11: Part 1"]\n  c2["⬜ 12: Part 2"]\n  c1 --> c2' in status
    assert "- [x] #11 Part 1: delivered\n- [ ] #12 Part 2: not started" in status
    assert status.endswith("with the children: $3.50")


def test_the_status_shows_no_children_before_they_are_approved():
    assert messages.children_status(view_of(run_at("gate:fan_out", route="campaign", issues=FILED), campaign([]))) == ""


@pytest.mark.parametrize(
    ("texts", "children", "name", "phrase"),
    [
        (campaign([], [1]), {1: cancelled(number=11)}, "lost-11-1", "That holds up #12. The others go on."),
        (campaign([], []), {1: cancelled(number=11)}, "lost-11-1", "`/cancel`. The others go on."),
        (campaign([], [3], [2]), {}, "cycle", "None of #12, #13 can start."),
        (campaign([], left_out=["Part 101"]), {}, "left-out", "100 children at most"),
    ],
)
def test_a_problem_with_the_children(texts, children, name, phrase):
    problems = messages.campaign_problems(view_of(DELEGATING, texts, children=children))

    assert list(problems) == [name] and phrase in problems[name]


@pytest.mark.parametrize(("blockers", "ending"), [([], "starts it automatically."), ([2, 3], "Blocked by #12, #13.")])
def test_a_childs_issue_names_its_blockers(blockers, ending):
    child = CampaignChild(**epic.slices(blockers)[0])

    assert messages.child_issue(view_of(DELEGATING), child, FILED).endswith(ending)


def test_an_issue_for_discovered_work_says_where_it_was_found():
    run = run_at("deliver", requested=StartOptions(parent=5))

    issue = messages.discovered_issue(run, Discovery(title="Overflow", description="See add."), {})

    assert issue.startswith("See add.") and "working on #1, part of #5" in issue


def test_a_restored_branch_is_named():
    assert "branch `arcus/1-1` was deleted" in messages.branch_restored("arcus/1-1")


def test_a_refused_merge_gives_githubs_reason():
    assert "into `arcus/1-1`: Not allowed. Fix that" in messages.merge_refused("arcus/1-1", "Not allowed.")
