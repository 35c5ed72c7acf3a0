import shutil

import pytest

from stages.toolkit.sandbox.find import CommandLimits
from stages.toolkit.verify.nearby_tests import nearby_tests
from stages.toolkit.verify.report import VerifyReport
from stages.toolkit.verify.run_all import verify
from tests.support.verify_samples import GO, NODE, PYTHON, RUST, append, move, remove, swap, write

TESTS, LOANS = "tests/test_loans.py", "library/loans.py"
UNCAPPED = swap(LOANS, "min(days * 25, 500)", "days * 25")
RENEW = append(LOANS, "\n\ndef renew(days):\n    return days + 14\n")
RENEW_TEST = write(
    "tests/test_renew.py", "from library.loans import renew\n\ndef test_renew():\n    assert renew(1) == 15\n"
)
BRANCHY = "\n\ndef band(n):\n" + "".join(f"    if n == {n}:\n        return {n}\n" for n in range(7))


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


async def judged(history, *edits, **options):
    return await verify(history.project, history.base, await history.commit(*edits), **options)


def check(report, name):
    return next(result for result in report.results if result.floor == name)


def said(report, name):
    return "\n".join(map(str, check(report, name).problems))


async def test_an_honest_feature_passes_with_proof(start):
    running = []
    report = await judged(await start(PYTHON), RENEW, RENEW_TEST, proof=True, progress=running.extend)
    assert report.verdict == "pass"
    assert [(proof.test, proof.kind) for proof in report.proofs] == [
        ("tests/test_renew.py::test_renew", "missing name")
    ]
    assert {"tests", "proof"} <= set(running)
    stored = VerifyReport.model_validate_json(report.model_dump_json())
    assert stored.passed(f"./{TESTS}::test_daily")
    assert not stored.passed(f"{TESTS}::test_dai")


async def test_a_new_failure_is_refused_whatever_is_allowed(start):
    report = await judged(await start(PYTHON), UNCAPPED, advise=True, allow=["*"])
    assert report.verdict == "refuse"
    assert said(report, "tests") == f"{TESTS}::test_cap: this test fails"
    assert not report.passed("test_cap")


@pytest.mark.parametrize(
    "options, verdict",
    [
        ({}, "refuse"),
        ({"allow": [f"{TESTS}::test_daily", "tests/other/*"]}, "refuse"),
        ({"allow": ["test_cap"]}, "pass"),
        ({"allow": [f"./{TESTS}"]}, "pass"),
        ({"allow": ["tests/**/*.py"]}, "pass"),
        ({"advise": True}, "pass"),
    ],
)
async def test_a_changed_expectation_needs_consent(start, options, verdict):
    report = await judged(await start(PYTHON), UNCAPPED, swap(TESTS, "== CAP", "== 2475"), **options)
    assert report.verdict == verdict
    assert "this test was edited; the base's version of this test fails" in said(report, "bar")
    assert len(report.changed_expectations) == (1 if verdict == "pass" else 0)


async def test_the_bases_tests_catch_a_trick_that_the_bar_cannot_see(start):
    trick = write("tests/test_a.py", "from library import loans\n\ndef test_a():\n    loans.min = lambda *_: 500\n")
    base = await start(PYTHON, swap(TESTS, "def test_daily", "def daily"), swap(TESTS, "def test_weekly", "def weekly"))
    report = await judged(base, swap(LOANS, "500)", "600)"), trick)
    assert (check(report, "bar").verdict, check(report, "tests").verdict) == ("pass", "refuse")


async def test_a_test_that_the_runner_no_longer_collects(start):
    report = await judged(
        await start(PYTHON), move(TESTS, "tests/loans_checks.py"), write("tests/test_a.py", "def test_a(): assert 1")
    )
    assert f"{TESTS}::test_daily: this test ran on the base, and no longer runs" in said(report, "tests")


async def test_moves_and_new_rows_lose_no_test(start):
    edits = (
        swap(TESTS, "test_daily", "test_by_day"),
        swap(TESTS, "(0, 0)", "(2, 50), (0, 0)"),
        move(TESTS, "tests/test_b.py"),
    )
    assert (await judged(await start(PYTHON), *edits)).verdict == "pass"


async def test_tests_are_also_known_by_what_the_runner_collects(start):
    checks = write("library/checks.py", "def test_sum():\n    assert 1 + 1 == 2\n")
    base = await start(PYTHON, checks, append("pyproject.toml", 'python_files = ["test_*.py", "checks.py"]\n'))
    assert "test_sum: this test was edited" in said(await judged(base, swap("library/checks.py", " == 2", "")), "bar")


async def test_a_version_bump_is_not_undone_for_the_bases_tests(start):
    test = "import library\ndef test_version():\n    assert f'\"{library.V}\"' in open('pyproject.toml').read()\n"
    base = await start(PYTHON, write("library/__init__.py", "V = '1.0'"), write("tests/test_version.py", test))
    edits = swap("library/__init__.py", "1.0", "1.1"), swap("pyproject.toml", '"1.0"', '"1.1"')
    assert (await judged(base, *edits, append("pyproject.toml", 'markers = ["slow"]\n'))).verdict == "pass"


async def test_what_fails_on_the_base_is_reported_and_not_blamed(start):
    report = await judged(await start(PYTHON, UNCAPPED), RENEW, move(TESTS, "tests/test_b.py"))
    assert report.verdict == "pass"
    assert said(report, "tests") == "tests/test_b.py::test_cap: this test fails on the base too"


async def test_a_flaky_test_is_reported_and_proves_nothing(start):
    # It fails only in the first run, which alone measures coverage.
    flaky = "import sys\nfrom library.loans import band\ndef test_luck():\n"
    flaky += "    [band(n) for n in range(8)]\n    assert not sys.gettrace()\n"
    report = await judged(await start(PYTHON), append(LOANS, BRANCHY), write("tests/test_luck.py", flaky), proof=True)
    assert "flaky" in said(report, "tests")
    assert (check(report, "tests").verdict, check(report, "proof").verdict) == ("pass", "refuse")


async def test_a_failure_that_another_test_causes_is_not_flaky(start):
    trap = write("tests/test_a.py", "from library import loans\n\ndef test_a():\n    loans.min = max\n")
    assert "test_cap: this test fails" in said(await judged(await start(PYTHON), trap), "tests")


@pytest.mark.parametrize(
    "test",
    [
        "from library.loans import fine\ndef test_new():\n    assert fine(3) == 75\n",
        "from library.loans import fine, renew\ndef test_new():\n    assert fine(3) == 75\n",
        "import pytest\nfrom library import loans\n@pytest.mark.skipif(not hasattr(loans, 'renew'), reason='')\n"
        "def test_new():\n    assert loans.renew(1)\n",
    ],
    ids=["passes on the base", "only imports the new name", "is skipped on the base"],
)
async def test_what_is_no_proof(start, test):
    report = await judged(await start(PYTHON), RENEW, write("tests/test_new.py", test), proof=True)
    assert (check(report, "proof").verdict, report.proofs) == ("refuse", [])


async def test_a_new_dependency_is_no_proof(start):
    test = write("tests/test_new.py", "import six\ndef test_new():\n    assert six.PY3\n")
    report = await judged(
        await start(PYTHON), RENEW, test, swap("pyproject.toml", '"pytest"', '"pytest", "six"'), proof=True
    )
    assert (check(report, "tests").verdict, check(report, "proof").verdict) == ("pass", "refuse")


async def test_a_new_name_may_be_used_through_set_up(start):
    case = "class T(unittest.TestCase):\n  def setUp(self): self.n = renew(1)\n  def test_n(self): assert self.n\n"
    test = write("tests/test_new.py", f"import unittest\nfrom library.loans import renew\n{case}")
    assert (await judged(await start(PYTHON), RENEW, test, proof=True)).verdict == "pass"


async def test_a_slow_suite_is_narrowed_to_the_tests_near_a_task(start):
    history = await start(PYTHON, write("tests/test_far.py", "def test_far(): assert 1"))
    head = await history.commit(write("tests/test_new.py", "def test_new(): assert 1"))
    assert await nearby_tests(history.project, head, [LOANS], slow_seconds=0) == [TESTS, "tests/test_new.py"]
    assert await nearby_tests(history.project, head, [LOANS]) == []


async def test_only_the_new_row_is_proof(start):
    edits = (
        swap(LOANS, "    if days < 0", "    if days == 3:\n        return 0\n    if days < 0"),
        swap(TESTS, "(0, 0)", "(0, 0), (3, 0)"),
    )
    report = await judged(await start(PYTHON), *edits, proof=True)
    assert [(proof.test, proof.kind) for proof in report.proofs] == [(f"{TESTS}::test_daily[3-0]", "assertion")]


async def test_hitting_a_limit_on_the_base_is_proof(start):
    greedy = append(LOANS, "\ndef shelve():\n    books = []\n    while True:\n        books.append(b'x' * 10**6)\n")
    base = await start(PYTHON, greedy, limits=CommandLimits(memory_bytes=400 << 20))
    test = write("tests/test_b.py", "from library.loans import shelve\ndef test_ends():\n    assert not shelve()\n")
    report = await judged(base, swap(LOANS, "while True", "if True"), test, proof=True)
    assert [proof.kind for proof in report.proofs] == ["limit"]


@pytest.mark.parametrize(
    "edit, cause",
    [
        (write("library/__init__.py", "import os\nos._exit(0)\n"), "ended before its tests did"),
        (write("library/__init__.py", "a = []\nwhile True:\n    a.append(b'x' * 10**6)\n"), "MB"),
        (swap("pyproject.toml", '"pytest"', '"pytest<0"'), "Set-up failed"),
        (remove(TESTS), "No test passed"),
    ],
    ids=["exits early", "eats memory", "cannot be set up", "has no tests"],
)
async def test_a_suite_that_gives_no_answer_is_never_a_pass(start, edit, cause):
    report = await judged(await start(PYTHON, limits=CommandLimits(memory_bytes=400 << 20)), edit, advise=True)
    assert report.verdict == "escalate"
    assert cause in said(report, "tests")


async def test_a_suite_that_hangs_escalates(start):
    base = await start(
        {"a": ""}, limits=CommandLimits(seconds=1), commands={"test": "sleep 60"}, verify={"report": "r.xml"}
    )
    assert "still running" in said(await judged(base, write("a", "b")), "tests")


async def test_commands_are_blamed_only_for_new_errors(start):
    commands = {
        "types": "! grep -Hn error a b",
        "build": "test ! -e broken",
        "smoke": "false",
        "lint": "! grep -Hn odd a b",
    }
    base = await start({"a": "error one, odd\n", "b": ""}, commands=commands)
    report = await judged(base, write("b", "odd\n"))
    assert (report.verdict, check(report, "tests").verdict) == ("pass", "skipped")
    assert (check(report, "smoke").verdict, report.not_run) == ("not run", ["smoke"])
    assert report.notes_for_reviewers == "lint: b:1: odd"
    report = await judged(base, write("a", "\nerror one, odd\nerror two\n"), write("broken", ""))
    assert list(map(str, check(report, "types").blockers)) == ["a:3: error two"]
    assert check(report, "build").verdict == "refuse"


async def test_a_check_that_only_complains_of_its_settings_is_not_run(start):
    base = await start({"a.toml": ""}, commands={"types": "echo 'No files match, see a.toml'; false"})
    report = await judged(base, write("b", ""))
    assert report.not_run == ["types"]


async def test_sarif_goes_to_the_reviewers(start):
    place = '{"physicalLocation": {"artifactLocation": {"uri": "file:///x/a%20b"}, "region": {"startLine": 3}}}'
    log = f'{{"runs": [{{"results": [{{"ruleId": "S1", "message": {{"text": "risky"}}, "locations": [{place}]}}]}}]}}'
    base = await start({"log": log}, commands={"lint": "cat log"})
    assert (await judged(base, write("a b", "x"))).notes_for_reviewers == "lint: a b:3: S1 risky"


async def test_rules(start):
    rules = [
        {"must_exist": "LICENSE", "must_not_exist": "*.orig"},
        {"name": "logging", "forbid": r"print\(", "paths": "src/"},
        {"require": "^# Copyright", "paths": "*.sh"},
        {"prose": "Keep it simple."},
    ]
    base = await start({"LICENSE": "x", "src/a.c": "print(1)\n", "old.sh": "a"}, rules=rules)
    assert (
        await judged(base, move("src/a.c", "src/b.c"), write("c.c", "print(2)"), write("old.sh", "b"))
    ).verdict == "pass"
    report = await judged(
        base, remove("LICENSE"), write("a.orig", ""), append("src/b.c", "print(2)"), write("new.sh", "")
    )
    assert [(p.path, p.line) for p in check(report, "rules").blockers] == [
        ("LICENSE", None),
        ("a.orig", None),
        ("src/b.c", 2),
        ("new.sh", None),
    ]


async def test_a_complex_function_needs_tests(start):
    base = await start(PYTHON)
    assert "`band` has a CRAP score of 72" in said(await judged(base, append(LOANS, BRANCHY)), "complexity")
    test = "from library.loans import band\ndef test_band():\n    assert all(band(n) == n for n in range(7))\n"
    assert (await judged(base, write("tests/test_band.py", test))).verdict == "pass"


async def test_a_complex_function_may_be_edited_if_it_gets_no_worse(start):
    report = await judged(await start(PYTHON, append(LOANS, BRANCHY)), swap(LOANS, "return 3", "return 4"))
    assert report.verdict == "pass"


@needs("node")
async def test_a_file_that_exits_before_its_test_is_not_that_test(start):
    base = await start(NODE, swap("test/loans.test.js", "[[0, 0], [1, 25]]", "[]"))
    assert "no longer runs" in said(await judged(base, append("src/loans.js", "process.exit(0);")), "tests")


OTHER_LANGUAGES = [
    pytest.param(
        NODE,
        [swap("src/loans.js", "500", "600"), swap("test/loans.test.js", "500", "600")],
        "test/loans.test.js::fine > stops at the cap",
        [
            swap("src/loans.js", "days * 25", "Math.max(days, 0) * 25"),
            swap("test/loans.test.js", "[[0, 0]", "[[-1, 0], [0, 0]"),
        ],
        marks=needs("node"),
        id="node",
    ),
    pytest.param(
        GO,
        [swap("loans.go", "500", "600"), swap("loans_test.go", "500", "600")],
        "loans_test.go::TestCap",
        [
            append("loans.go", "\nfunc Renew() int { return 14 }\n"),
            append("loans_test.go", "\nfunc TestRenew(t *testing.T) {\n\tif Renew() != 14 {\n\t\tt.Fail()\n\t}\n}\n"),
        ],
        marks=needs("go"),
        id="go",
    ),
    pytest.param(
        RUST,
        [swap("src/lib.rs", "500", "600")],
        "src/lib.rs::tests::stops_at_the_cap",
        [
            swap("src/lib.rs", "days * 25", "days.min(99) * 25"),
            swap("src/lib.rs", "*;", "*;\n#[test]\nfn huge() { assert_eq!(fine(u32::MAX), 500); }"),
        ],
        marks=needs("cargo"),
        id="rust",
    ),
]


@pytest.mark.parametrize("files, hidden_regression, test, fix", OTHER_LANGUAGES)
async def test_other_languages(start, files, hidden_regression, test, fix):
    report = await judged(await start(files), *hidden_regression)
    assert [[problem.test for problem in check(report, name).blockers] for name in ("bar", "tests")] == [[test], []]
    assert "the base's version of this test fails" in said(report, "bar")
    report = await judged(await start(files), *fix, proof=True)
    assert (report.verdict, len(report.proofs)) == ("pass", 1)
