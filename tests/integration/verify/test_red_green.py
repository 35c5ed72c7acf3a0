import pytest

from stages.toolkit.verify.red_green import ClaimedTest, check_frozen, see_green, see_red
from tests.integration.verify.test_run_all import LOANS, RENEW, needs
from tests.support.verify_samples import GO, NODE, PYTHON, RUST, append, swap, write

NEW = "tests/test_new.py"
IMPORTS = "import pytest\nfrom library import loans\n"


def new_tests(text):
    return write(NEW, IMPORTS + text)


async def red(history, *edits, new=(f"{NEW}::test_new",), old=()):
    claims = [ClaimedTest(test=test, new_behaviour=test in new) for test in (*new, *old)]
    return await see_red(history.project, history.base, await history.commit(*edits), claims)


async def test_red_then_green(start):
    history = await start(PYTHON)
    text = (
        "@pytest.mark.parametrize('days', [1, 2])\ndef test_new(days):\n    assert loans.renew(days) == days + 14\n"
        "class TestFine:\n    def test_free(self):\n        assert loans.fine(30) == 0\n"
        "def test_old():\n    assert loans.fine(1) == 25\n"
    )
    new = [f"./{NEW}::test_new", "TestFine::test_free"]
    seen = await red(history, new_tests(text), new=new, old=["test_old"])
    assert seen.result.verdict == "pass"
    assert {test: failure.kind for test, failure in seen.failures.items()} == {
        new[0]: "missing name",
        new[1]: "assertion",
    }
    with_tests, built = history.head, await history.commit(RENEW)
    assert (await check_frozen(history.project, history.base, with_tests, built)).verdict == "pass"
    green = await see_green(history.project, built, [*new, "test_old", "test_absent"], near=[LOANS])
    assert [(p.test, p.message[:14]) for p in green.problems] == [
        (new[1], "it still fails"),
        ("test_absent", "the runner did"),
    ]


async def test_a_missing_name_counts_though_the_file_does_not_load(start):
    text = "from library.loans import renew\ndef test_new():\n    assert renew(1)\ndef test_old():\n    assert loans\n"
    seen = await red(
        await start(PYTHON), new_tests(text), new=[f"{NEW}::test_new", f"{NEW}::test_invented"], old=["test_old"]
    )
    assert {test: failure.kind for test, failure in seen.failures.items()} == {f"{NEW}::test_new": "missing name"}
    assert [problem.test for problem in seen.result.problems] == [f"{NEW}::test_invented"]


@pytest.mark.parametrize(
    "edits, reason",
    [
        ([new_tests("def test_new():\n    assert loans.fine(1) == 25\n")], "passes before the change"),
        ([new_tests("def test_new(:\n    assert 0\n")], "error of its own"),
        ([new_tests("def test_new():\n    assert fien(1)\n")], "error of its own"),
        ([new_tests("def test_new(absent):\n    assert 0\n")], "error of its own"),
        ([new_tests("@pytest.mark.xfail\ndef test_new():\n    assert 0\n")], "skipped"),
        ([new_tests("def test_other():\n    assert 0\n")], f"The tests found are: {NEW}::test_other"),
        (
            [new_tests("def test_a():\n    loans.x = 1\ndef test_new():\n    assert not hasattr(loans, 'x')\n")],
            "passed when run again",
        ),
        ([new_tests("def test_new():\n    assert 0\n"), RENEW], f"{LOANS}: only tests may change"),
    ],
)
async def test_red_is_refused(start, edits, reason):
    [problem] = (await red(await start(PYTHON), *edits)).result.blockers
    assert reason in str(problem)


async def test_a_regression_case_must_pass(start):
    seen = await red(await start(PYTHON), new_tests("def test_old():\n    assert 0\n"), new=[], old=["test_old"])
    assert "regression case" in seen.result.blockers[0].message


async def test_red_escalates_when_the_suite_gives_no_report(start):
    seen = await red(await start(PYTHON), new_tests("import os\nos._exit(0)\ndef test_new():\n    assert 0\n"))
    assert seen.result.verdict == "escalate"


@pytest.mark.parametrize(
    "edit",
    [
        swap(NEW, "assert 0", "assert 1"),
        write("conftest.py", "def pytest_runtest_makereport():\n    pass\n"),
        append("pyproject.toml", "addopts = '-k \"not new\"'\n"),
    ],
)
async def test_the_builder_may_not_touch_the_tests_or_the_runner(start, edit):
    history = await start(PYTHON)
    with_tests = await history.commit(new_tests("def test_new():\n    assert 0\n"))
    result = await check_frozen(history.project, history.base, with_tests, await history.commit(RENEW, edit))
    assert result.verdict == "refuse"


@pytest.mark.parametrize(
    "files, tests, test, code",
    [
        pytest.param(
            NODE,
            write(
                "test/a.test.js",
                'import test from "node:test";\nimport { renew } from "../src/loans.js";\n'
                'test("renews", () => renew());',
            ),
            "test/a.test.js::renews",
            append("src/loans.js", "export function renew() {}"),
            marks=needs("node"),
            id="node",
        ),
        pytest.param(
            GO,
            append("loans_test.go", "\nfunc TestRenew(t *testing.T) { Renew() }\n"),
            "TestRenew",
            append("loans.go", "\nfunc Renew() {}\n"),
            marks=needs("go"),
            id="go",
        ),
        pytest.param(
            RUST,
            swap("src/lib.rs", "*;", "*;\n#[test]\nfn renews() { renew(); }"),
            "src/lib.rs::tests::renews",
            swap("src/lib.rs", "#[cfg", "pub fn renew() {}\n#[cfg"),
            marks=needs("cargo"),
            id="rust",
        ),
    ],
)
async def test_other_languages(start, files, tests, test, code):
    history = await start(files)
    seen = await red(history, tests, new=[test])
    assert (seen.result.problems, seen.failures[test].kind) == ((), "missing name")
    with_tests, built = history.head, await history.commit(code)
    assert (await check_frozen(history.project, history.base, with_tests, built)).verdict == "pass"
    assert (await see_green(history.project, built, [test])).verdict == "pass"


async def test_tests_inside_a_source_file_are_frozen_apart_from_its_code(start):
    history = await start(RUST)
    seen = await red(history, swap("src/lib.rs", "500", "600"), new=["stops_at_the_cap"])
    assert "only tests may change" in seen.result.blockers[0].message
    with_tests, built = history.head, await history.commit(swap("src/lib.rs", "owed, 600", "owed, owed"))
    assert (await check_frozen(history.project, history.base, with_tests, built)).verdict == "refuse"
