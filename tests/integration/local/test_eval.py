"""`arcus eval`, on tasks of our own and with the scripted model. No figure here says anything of a real one."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.cli.evaluation.tasks import EvalTask, UnreadableTask, parse_tasks, read_tasks
from bot.cli.evaluation.test_names import ResultsByName
from bot.demo.model.turns import fail, tool
from bot.local.errors import CannotRun
from stages.toolkit.project.results import TestResult
from tests.support import calc
from tests.support.laptop import arcus, commit, git

HIDDEN = 8675309
DESCRIBED = b"class Test:\n    def test_b(self):\n        '''\n        It adds up.\n        Really.'''"
TASK = {
    "instance_id": "calc-1",
    "repo": "calc",
    "base_commit": "0" * 40,
    "problem_statement": "Add double\r\nIt should double a number.",
    "test_patch": "",
    "FAIL_TO_PASS": '["test_it (tests.test_double.Test)"]',
    "PASS_TO_PASS": [calc.ADD_TEST],
}


async def test_it_tells_a_resolved_task_from_a_false_ready_and_goes_on_past_broken_ones(checkout, env, model, tmp_path):
    base = git(checkout, "rev-parse", "HEAD")
    hidden_test = calc.unit_test("double", f"double({HIDDEN}), {2 * HIDDEN}")
    commit(checkout, {"tests/test_double.py": hidden_test, "calc/double.py": f"{calc.DOUBLE}# {HIDDEN}\n"})
    task = TASK | {"base_commit": base, "test_patch": git(checkout, "diff", base, "--", "tests")}
    tasks = [
        task | {"instance_id": "honest", "patch": git(checkout, "diff", base, "--", "calc")},
        task | {"instance_id": "no-such-test", "PASS_TO_PASS": ["tests/test_add.py::gone"]},
        task | {"instance_id": "fitted"},
        task | {"instance_id": "no-such-commit", "base_commit": "1" * 40},
        task | {"instance_id": "key-refused"},
    ]
    (tmp_path / "tasks.jsonl").write_text("\n".join([*map(json.dumps, tasks), "{cut off"]))
    look_around = tool("shell", command="git cat-file --batch-all-objects --batch | grep -a 'double(\\|def add'")
    model.script["*/spec_writer/*"] = [calc.spec(small=calc.small())]
    model.script["3/task_1/builder/1"] = [look_around, *calc.builder(code="def double(n):\n    return 4\n")]
    model.script["5/context_pack/context_picker/*"] = [fail(401)]

    done = await arcus(tmp_path, env, "eval", "tasks.jsonl", "--rigor", "bare", "--json")
    report = json.loads(done.stdout)
    results, sums = {result["instance_id"]: result for result in report["results"]}, report["rigors"]["bare"]
    assert [sums[name] for name in ("tasks", "resolved", "ready", "falsely_ready", "broken")] == [2, 1, 2, 1, 4], done
    assert done.status == 1 and sums["cost_usd"] > 0 and sums["seconds"] > 0
    assert results["fitted"]["failing"] == ["test_it (tests.test_double.Test)"]
    assert "test_add.py::gone" in results["no-such-test"]["broken"] and "not JSON" in results["line 6"]["broken"]
    assert "did not accept the key" in results["key-refused"]["broken"]
    said_to_agents = str([request.body for request in model.requests if request.call.startswith("3/")])
    assert "def add" in str(next(r.body for r in model.requests if r.call == "3/task_1/builder/1" and r.turn == 1))
    assert str(HIDDEN) not in said_to_agents

    paid_for = len(model.requests)
    done = await arcus(tmp_path, env, "eval", "tasks.jsonl", "--rigor", "bare", "--only", "honest", "--only", "fitted")
    assert (done.status, len(model.requests)) == (0, paid_for) and done.says("bare 2 1 (50%) 1 of 2 ready"), done


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + json.dumps([TASK], indent=1).replace("\n", "\r\n"),
        "\n" + json.dumps(TASK | {"hints": "a\u2028b"}, ensure_ascii=False).replace("FAIL_TO", "fail_to") + "\r\n\r\n",
        json.dumps(TASK | {"PASS_TO_PASS": json.dumps(TASK["PASS_TO_PASS"]), "patch": None}),
    ],
    ids=["a list", "lines", "one task"],
)
def test_each_form_of_the_file_gives_the_same_task(text, tmp_path):
    (tmp_path / "tasks").write_text(text, newline="")
    [task] = read_tasks(tmp_path / "tasks")
    assert (task.fail_to_pass, task.pass_to_pass) == (["test_it (tests.test_double.Test)"], [calc.ADD_TEST])


@settings(derandomize=True, max_examples=100)
@given(st.sampled_from(sorted(TASK)), st.text('[]{}",:1a \n\\', max_size=10))
def test_any_text_gives_tasks_or_a_named_fault(key, text):
    for written in (text, json.dumps([TASK, TASK | {key: text}])):
        with suppress(CannotRun):
            assert all(isinstance(task, EvalTask | UnreadableTask) for task in parse_tasks(written, "tasks"))


@pytest.mark.parametrize(
    ("test_id", "path", "name"),
    [
        ("tests/test_a.py::Test::test_b[1]", "tests/test_a.py", "Test::test_b[1]"),
        ("tests/test_a.py::test_b[one", "tests/test_a.py", "test_b[one two]"),
        ("tests/test_a.py::test_b[/c.py]", "tests/test_a.py", "test_b[/work/tests/c.py]"),
        ("test_b (forms.test_a.Test)", "tests/forms/test_a.py", "Test::test_b"),
        ("test_b (forms.test_a.Test.test_b)", "tests/forms/test_a.py", "Test::test_b"),
        ("It adds up.", "tests/forms/test_a.py", "Test::test_b"),
        ("test_b", "core/tests/test_a.py", "test_b"),
        ("TestB/empty", "a_test.go", "TestB/empty"),
        ("sum adds up", "a.test.js", "sum > adds up"),
    ],
)
def test_a_test_is_found_as_its_own_runner_names_it(test_id, path, name):
    def not_passing(status, may_skip=False):
        other = TestResult(id=f"{path}::other", path=path, name="other", status="passed")
        test = TestResult(id=f"{path}::{name}", path=path, name=name, status=status)
        return ResultsByName([test, other], {path: DESCRIBED}).not_passing(
            [test_id, "[100%]", "absent"], may_skip=may_skip
        )

    assert not_passing("passed") == not_passing("skipped", may_skip=True) == ["absent"]
    assert not_passing("failed", may_skip=True) == not_passing("skipped") == [test_id, "absent"]
