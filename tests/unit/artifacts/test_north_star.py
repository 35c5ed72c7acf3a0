"""The North Star's questions are read as people write them, and its rules fail closed."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stages.framework.artifacts.north_star import (
    ALWAYS_BLOCK,
    FORM,
    TYPES,
    Action,
    ActionResolution,
    read_star_questions,
    why_unresolved,
)
from stages.framework.artifacts.plan import Plan, Task
from stages.planning.plan import NorthStarPlanAnswer

seeded = settings(derandomize=True, max_examples=150, database=None)
PLACES = ["task 1", "approach", "a/b.py"]


def action(**fields):
    facts = {"id": "N1", "question": 1, "concern": "c", "evidence": "e", "severity": "advisory"}
    return Action(**facts | {"type": "change_plan", "category": "other"} | fields)


def plan(first="One.", risks=()):
    tasks = [Task(number=n, title="T", description=d, requirements=[], files=[]) for n, d in ((1, first), (2, "Two."))]
    return Plan(approach="Plain.", risks=list(risks), tasks=tasks).render()


@pytest.mark.parametrize(
    "text",
    [
        "Intent.\n\n1. Is it exact?\n2. Is it quick?\n",
        "\ufeff1) Is it exact?\r\n2) Is it\r\n   quick?\r\n\r\nThe end.",
        "1. Is it exact?\n1. Is it quick?",
        "- **Q1:** Is it exact?\n- q2: Is it quick?",
        "### 1. Is it exact?\nWhy we ask.\n### 2. Is it quick?",
        "\uff11\uff0eIs it exact\uff1f\n\uff12\uff0eIs it quick\uff1f",
        "## Goals\n1. Be good.\n## Questions\n1. Is it exact?\n2. Is it quick?",
        "1. Is it exact?\n2. Is it quick?\n\n<!--\n3. Hidden?\n-->\n\n```\n4. An example?\n```\n",
    ],
)
def test_questions_read_the_same_however_they_are_typed(text):
    assert read_star_questions(text) == {1: "Is it exact?", 2: "Is it quick?"}


def test_only_written_questions_exist_under_their_own_numbers():
    assert read_star_questions("Is it exact? We hope so.\n\n1. Be exact.\n\n- Is it quick?\n\n2.5 times as fast?") == {}
    assert read_star_questions("## Questions\n\n3. Say whether it is exact.") == {3: "Say whether it is exact."}
    assert list(read_star_questions(FORM)) == [1]


@seeded
@given(st.lists(st.sampled_from(["1. ", "Q2:", "?", "\n", "\r\n", "#", "```", "<!--", " ", "問", "questions"])))
def test_any_text_is_read_and_no_question_is_empty(pieces):
    assert all(read_star_questions("".join(pieces)).values())


@seeded
@given(st.sampled_from(ALWAYS_BLOCK), st.sampled_from(["advisory", "Advisory ", ""]), st.sampled_from(TYPES))
def test_the_six_categories_block_whatever_they_are_called(category, severity, kind):
    for spelling in (category, category.upper(), category.replace("_", "-")):
        assert action(category=spelling, severity=severity, type=kind).unresolved


@pytest.mark.parametrize(
    ("fields", "blocks", "halts"),
    [
        ({}, False, False),
        ({"severity": "blocking"}, True, False),
        ({"severity": "minor"}, True, False),
        ({"type": "think_again"}, True, True),
        ({"type": "add_human_halt"}, False, False),
        ({"type": "add_human_halt", "severity": "blocking"}, True, True),
        ({"category": "baseline", "target": "Approach"}, True, False),
        ({"category": "baselines", "target": "In `a/b.py`, line 3"}, True, False),
        ({"category": "baselines", "target": "Task 12"}, True, True),
        ({"category": "baselines", "target": "TBD"}, True, True),
        ({"category": "baselines"}, True, True),
    ],
)
def test_what_blocks_and_what_halts(fields, blocks, halts):
    assert (action(**fields).blocks, bool(action(**fields).why_it_halts(PLACES))) == (blocks, halts)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({}, ""),
        ({"action": " n1", "type": "Change Plan", "sections": ["### Task 1: T", "## risks"]}, ""),
        ({"action": "N2"}, "no well-formed entry"),
        ({"type": "add_gate"}, "has the type add_gate"),
        ({"sections": []}, "points at no section"),
        ({"sections": ["Task 1", "Task 3"]}, "no section named 'task 3'"),
        ({"sections": ["Task 1", "Task 2"]}, "'task 2' did not change"),
    ],
)
def test_an_entry_must_have_the_type_and_point_at_what_changed(fields, reason):
    entry = ActionResolution(**{"action": "N1", "type": "change_plan", "sections": ["Task 1"]} | fields)
    found = why_unresolved(action(), [entry], plan(), plan("Other.", ["A new risk."]))
    assert reason in found if reason else not found


def test_spacing_is_no_change():
    entry = ActionResolution(action="N1", type="change_plan", sections=["Task 1"])
    assert why_unresolved(action(), [entry], plan("One more."), plan("One\nmore."))


@pytest.mark.parametrize("given_", [None, "It is handled.", {"N1": "done"}, ["N1"], [{"action": "N1"}], 3])
def test_a_malformed_list_resolves_nothing(given_):
    assert NorthStarPlanAnswer.model_validate({"approach": "", "tasks": [], "resolutions": given_}).resolutions == []
