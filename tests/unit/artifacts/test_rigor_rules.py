"""The rules of the critique, acceptance, the audit and the hunks, which need no model."""

import difflib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stages.framework.artifacts.acceptance import BlindTest, BlindTests, affected_requirements
from stages.framework.artifacts.access import Artifacts, BaseSurvey
from stages.framework.artifacts.audit import trace
from stages.framework.artifacts.critique import Critique, stalled
from stages.framework.artifacts.plan import PLAN, Plan, Task
from stages.framework.artifacts.proof import PROOF, BuiltTask, Evidence, Proof
from stages.framework.artifacts.review import Review
from stages.framework.artifacts.spec import SPEC, Requirement, Spec
from stages.planning.critics.panel import Objection, raise_flag
from stages.review.reviewers.reverted_hunks import hunks_of
from stages.toolkit.project.results import LoadError, SuiteResult, TestResult

seeded = settings(derandomize=True, max_examples=200, database=None)


def task(number, **fields):
    facts = {"number": number, "title": "T", "description": "", "requirements": [f"R{number}"]}
    return Task(**facts | {"files": [f"{number}.py"]} | fields)


@pytest.mark.parametrize(
    ("rounds", "is_stalled"),
    [
        (["a", "a"], False),
        (["a", "a", "a"], True),
        (["a", "ab", "abc"], True),
        (["a", "b", "c", "d"], False),
        (["ab", "ab", "b", "b"], False),
        (["a", "b", "a", "b", "a"], True),
    ],
)
def test_two_rounds_that_clear_nothing_new_are_a_stall(rounds, is_stalled):
    assert stalled(rounds) == is_stalled


@seeded
@given(st.lists(st.sets(st.sampled_from("abc"), min_size=1).map(sorted), min_size=9, max_size=9))
def test_the_same_few_flags_cannot_keep_a_critique_going(rounds):
    assert any(stalled(rounds[:end]) for end in range(len(rounds) + 1))


def test_a_flag_that_comes_back_keeps_its_id_and_is_counted():
    critique = Critique()
    for objection in ({"title": "Floats"}, {"title": "FLOATS"}, {"title": "Decimals", "reopens": "c1"}):
        for flag in critique.flags:
            flag.status = "resolved"
        raise_flag(critique, Objection(blocking=True, detail="Why.", **objection), "all")
    assert [(flag.id, flag.status, flag.reopened) for flag in critique.flags] == [("C1", "open", 2)]


@pytest.mark.parametrize(
    ("changed", "affected"),
    [([], ""), (["3.py"], "3"), (["1.py"], "123"), (["4.py"], "4"), (["elsewhere.py"], "1234")],
)
def test_a_change_affects_its_task_and_those_built_on_it(changed, affected):
    fix = task(5, requirements=["R4"], files=["elsewhere.py"], fixes=["F1"])
    tasks = [task(1), task(2, blocked_by=[1]), task(3, blocked_by=[2]), task(4), fix]
    assert affected_requirements(tasks, changed) == {f"R{number}" for number in affected}


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("Half of 42 is 21, and pytest says 20.", False),
        ("It fails `assert half( 42 )==21`.", True),
        ("See test_half_of_an_even_number.", True),
        ("See t/half.py", True),
    ],
)
def test_a_report_may_give_the_behaviour_and_not_the_test(text, quoted):
    source = "import pytest\n\ndef test_half_of_an_even_number():\n    assert half(42) == 21\n"
    test = BlindTest(test="t/half.py::test_half_of_an_even_number", requirement="R1")
    assert BlindTests(files={"t/half.py": source}, tests=[test]).quoted_in(text) == quoted


def audited(tasks=(1,), built=True, commits=None, before="assertion", retired=()):
    witness = Evidence(name="t.py::it", requirements=["R1"], before=before)
    blank = dict.fromkeys(["step", "title", "fingerprint", "before", "after", "message", "summary", "model"], "")
    record = BuiltTask(number=1, kind="test", requirements=["R1"], commit="abc", files=[], witnesses=[witness], **blank)
    texts = {
        SPEC: Spec(title="T", kind="bug", summary="", requirements=[Requirement(id="R1", text="It SHALL.")]).render(),
        PLAN: Plan(approach="", tasks=[task(number) for number in tasks]).render(),
        PROOF: Proof(tasks=[record] if built else []).model_dump_json(),
    }
    artifacts = Artifacts(texts | Review(retired_tests=list(retired)).artifacts())
    return trace(artifacts, "#7", {"abc": ""} if commits is None else commits)


def test_the_trace_follows_a_commit_through_a_rebase():
    [link] = audited(commits={"new": "Task 1 of #7, for R1."})
    assert (link.task, link.commit, link.tests, link.result, link.broken) == (1, "new", ["t.py::it"], "passed", "")


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"tasks": [2]}, "no task of the plan cites it"),
        ({"built": False}, "task 1 was not built"),
        ({"commits": {"new": "Task 1 of #70."}}, "is off the branch"),
        ({"before": ""}, "no test that was seen to fail"),
        ({"retired": ["t.py::it"]}, "still passes"),
    ],
)
def test_each_broken_link_fails_the_audit(fault, words):
    [broken] = [link.broken for link in audited(**fault) if link.broken]
    assert words in broken


files = st.lists(st.sampled_from(["a\n", "b\n", "c\r\n", "\n", "x\ry\n", "@@ -1 +1 @@\n"]), max_size=8)


@seeded
@given(files, files)
def test_reverting_a_hunk_undoes_that_change_and_no_other(old, new):
    diff = "".join(difflib.unified_diff(old, new, n=0))
    edits = [edit for edit in difflib.SequenceMatcher(None, old, new).get_opcodes() if edit[0] != "equal"]
    expected = ["".join(new[:start] + old[was:until] + new[end:]) for _, was, until, start, end in edits]
    hunks = hunks_of("f", "".join(old).encode(), "".join(new).encode(), diff)
    assert [hunk.reverted.decode() for hunk in hunks] == expected


def test_a_campaign_is_not_blamed_for_what_failed_or_did_not_load_on_its_base():
    suite = SuiteResult(
        tests=[TestResult(id=name, name=name, status="failed") for name in ("old", "new")],
        load_errors=[LoadError(path=path, message="", kind="other") for path in ("old.py", "new.py")],
    )
    assert BaseSurvey(failing=["old"], unloaded=["old.py"]).newly_red(suite) == ["new", "new.py"]
