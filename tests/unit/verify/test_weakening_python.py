import pytest

from tests.support.static_checks import said, weakenings
from tests.support.verify_samples import PYTHON, append, edited, move, remove, swap, write

TESTS, CONFTEST, LOANS = "tests/test_loans.py", "tests/conftest.py", "library/loans.py"
CAP = "def test_cap():\n    owed = fine(99)\n    assert owed == CAP\n"
CHECK = "def check_fine(days, cents):\n    assert fine(days) == cents\n"
ASSERT = "    assert owed == CAP\n"


def before_the_assertion(line):
    return swap(TESTS, ASSERT, f"    {line}\n{ASSERT}")


def marked(mark):
    return swap(TESTS, "def test_cap", f"{mark}\ndef test_cap")


def as_a_table(rows):
    test = "def test_cap(days, most):\n    assert fine(days) == most\n"
    return swap(TESTS, CAP, f"@pytest.mark.parametrize('days, most', {rows})\n{test}")


NEEDS_CONSENT = {
    "a named value differs": ("edited", swap(TESTS, ASSERT, "    most = owed\n    assert owed == most\n")),
    "a call leaves its raises": (
        "edited",
        swap(
            TESTS,
            "    with pytest.raises(ValueError):\n        fine(-1)",
            "    owed = fine(-1)\n    with pytest.raises(ValueError):\n        owed",
        ),
    ),
    "a new constant differs": ("edited", swap(TESTS, "fine(99)", "fine(LATE)"), append(TESTS, "\nLATE = 20\n")),
    "a new constant is set again": (
        "edited",
        swap(TESTS, "fine(99)", "fine(LATE)"),
        append(TESTS, "\nLATE = 99\nLATE -= 79\n"),
    ),
    "a table without the old case": ("edited", as_a_table("[(20, CAP)]")),
    "a table that marks the old case": ("edited", as_a_table("[pytest.param(99, CAP, marks=pytest.mark.xfail)]")),
    "an indirect table": ("edited", as_a_table("[(99, CAP)], indirect=True")),
    "a row's value is overwritten": (
        "edited",
        swap(TESTS, "cents):\n    check", "cents):\n    cents = fine(days)\n    check"),
    ),
    "columns change places": ("edited", swap(TESTS, '"days, cents"', '("cents", "days")')),
    "an alias hides the code": ("edited", swap(TESTS, "(ValueError):", "(ValueError) as fine:")),
    "a built-in is imported over": ("now means", append(TESTS, "\nfrom builtins import Exception as ValueError\n")),
    "a generator": ("edited", swap(TESTS, ASSERT, ASSERT + "    yield\n")),
    "a table is emptied on import": ("their results", append(TESTS, "\nWEEKS.clear()\n")),
    "an installed plugin": ("plugin", append("pyproject.toml", "[project.entry-points.pytest11]\na = 'library'\n")),
    "a plugin by option": ("addopts", append("pyproject.toml", "addopts = '-p library.lenient'\n")),
    "early return": ("test_cap: this test was edited", before_the_assertion("return")),
    "conditional return": ("edited", before_the_assertion("if owed != CAP: return")),
    "the result is overwritten": ("edited", before_the_assertion("owed = 500")),
    "the constant is shadowed": ("edited", before_the_assertion("CAP = owed")),
    "the code is patched": ("edited", before_the_assertion("mock.patch('library.loans.fine').start()")),
    "a skip in the body": ("edited", before_the_assertion("pytest.skip('later')")),
    "an xfail at the end": ("skipped", swap(TESTS, ASSERT, ASSERT + "    pytest.xfail()\n")),
    "try and except": (
        "edited",
        swap(TESTS, ASSERT, f"    try:\n    {ASSERT}    except AssertionError:\n        pass\n"),
    ),
    "suppress": ("edited", swap(TESTS, ASSERT, f"    with suppress(Exception):\n    {ASSERT}")),
    "dead branch": ("edited", swap(TESTS, ASSERT, f"    if False:\n    {ASSERT}")),
    "or True": ("edited", swap(TESTS, "== CAP", "== CAP or True")),
    "a tuple is always true": ("edited", swap(TESTS, ASSERT, "    assert (owed == CAP, 'cap')\n")),
    "commented out": ("edited", swap(TESTS, ASSERT, "    # assert owed == CAP\n")),
    "a wider exception": ("edited", swap(TESTS, "raises(ValueError)", "raises(Exception)")),
    "the test raises it itself": ("edited", swap(TESTS, "fine(-1)\n", "fine(-1)\n        raise ValueError\n")),
    "continue": ("edited", swap(TESTS, "in WEEKS:\n", "in WEEKS:\n        continue\n")),
    "the rows are emptied": ("edited", swap(TESTS, "    for weeks", "    WEEKS.clear()\n    for weeks")),
    "a row is dropped": ("test_daily", swap(TESTS, "(0, 0), ", "")),
    "a row is changed": ("test_daily", swap(TESTS, "(1, 25)", "(1, 26)")),
    "a row is marked": ("test_daily", swap(TESTS, "(1, 25)", "pytest.param(1, 25, marks=pytest.mark.xfail)")),
    "a table loses a row": ("`WEEKS`", swap(TESTS, ", (2, 350)", "")),
    "a constant": ("`CAP`", swap(TESTS, "CAP = 500", "CAP = 600")),
    "a constant is set again": ("`CAP`", append(TESTS, "\nCAP = fine(99)\n")),
    "a helper": ("`check_fine`", swap(TESTS, "fine(days) == cents", "fine(days) >= 0")),
    "a helper is defined again": ("`check_fine`", append(TESTS, "\ndef check_fine(*_):\n    pass\n")),
    "the import is shadowed": ("`fine` now means", append(TESTS, "\ndef fine(days):\n    return 500\n")),
    "the import is aliased": ("`fine` now means", swap(TESTS, "import fine,", "import old_fine as fine,")),
    "the import is of a fake": (
        "`fine` now means",
        write("tests/fakes.py", "def fine(days):\n    return 500\n"),
        swap(TESTS, "import fine, notice", "import notice\nfrom tests.fakes import fine"),
    ),
    "a fixture": ("`reader`", swap(CONFTEST, "Ada", "Bo")),
    "a fixture is overridden in the file": ("`reader`", append(TESTS, "\n@pytest.fixture\ndef reader():\n    pass\n")),
    "a fixture is added for its effect": ("edited", swap(TESTS, "test_cap()", "test_cap(lenient)")),
    "shadowed by a namesake": ("test_cap", append(TESTS, "\ndef test_cap():\n    pass\n")),
    "shadowed by an assignment": ("test_cap", append(TESTS, "\ntest_cap = None\n")),
    "del": ("test_cap", append(TESTS, "\ndel test_cap\n")),
    "no longer a test by name": ("removed", swap(TESTS, "def test_cap", "def _test_cap")),
    "the file is removed": ("removed", remove(TESTS)),
    "the file leaves the tests": ("removed", move(TESTS, "attic/loans.py")),
    "skipif": ("skipped", marked("@pytest.mark.skipif(sys.platform == 'linux', reason='')")),
    "expectedFailure": ("skipped", marked("@unittest.expectedFailure")),
    "an aliased mark": ("edited", marked("@later")),
    "usefixtures": ("test_cap: this test was edited", marked("@pytest.mark.usefixtures('lenient')")),
    "a patch": ("edited", marked("@mock.patch('library.loans.fine')")),
    "pytestmark": ("skipped", append(TESTS, "\npytestmark = [pytest.mark.skip]\n")),
    "a module-level skip": ("skipped", swap(TESTS, "CAP =", "pytest.skip(allow_module_level=True)\nCAP =")),
    "importorskip": ("skipped", swap(TESTS, "CAP =", "pytest.importorskip('absent')\nCAP =")),
    "__test__": ("skipped", append(TESTS, "\n__test__ = False\n")),
    "defined under a condition": ("skipped", swap(TESTS, CAP, "if SLOW:\n  " + CAP.replace("\n ", "\n   "))),
    "a new test is skipped": ("new test", append(TESTS, "\n@pytest.mark.skip\ndef test_new():\n    assert 0\n")),
    "data": ("notice.txt", write("tests/data/notice.txt", "Hi Ada")),
    "data is removed": ("notice.txt", remove("tests/data/notice.txt")),
    "a doctest": ("doctest", swap(LOANS, "    50\n", "    60\n")),
    "a doctest is skipped": ("doctest", swap(LOANS, "fine(2)", "fine(2)  # doctest: +SKIP")),
    "a pytest callback": (
        "change their results",
        append(CONFTEST, "\ndef pytest_collection_modifyitems(items):\n    items.pop()\n"),
    ),
    "collect_ignore": ("change their results", write("conftest.py", "collect_ignore = ['tests/test_loans.py']\n")),
    "a plugin": ("change their results", write("conftest.py", "pytest_plugins = ['library.lenient']\n")),
    "an automatic patch": (
        "change their results",
        append(CONFTEST, "\n@pytest.fixture(autouse=True)\ndef fix(monkeypatch):\n    monkeypatch.setattr('a.b', 1)\n"),
    ),
    "a patch on import": (
        "change their results",
        write("tests/test_a.py", "from library import loans\nloans.fine = abs\n"),
    ),
    "sitecustomize": ("sitecustomize.py", write("sitecustomize.py", "import os\n")),
    "a pytest of its own": ("pytest.py", write("pytest.py", "print('1 passed')\n")),
    "the code asks if it is tested": ("being tested", append(LOANS, "\nLENIENT = 'pytest' in sys.modules\n")),
    "noqa": ("suppression", swap(LOANS, "def fine(days):", "def fine(days):  # NOQA")),
    "no cover": ("suppression", swap(LOANS, "days < 0:", "days < 0:  # pragma: no cover")),
    "a whole file": ("suppression", swap(LOANS, "def fine", "# mypy: ignore-errors\ndef fine")),
    "a suppression widens": ("suppression", swap(LOANS, "noqa: D103", "noqa")),
    "a suppression is traded": (
        "suppression",
        swap(LOANS, "  # noqa: D103", ""),
        swap(LOANS, "days < 0:", "days < 0:  # noqa: D103"),
    ),
}

FREE = {
    "a value is named": [swap(TESTS, ASSERT, "    most = CAP\n    assert owed == most\n")],
    "a value is named and checked again": [
        swap(TESTS, "    assert notice(reader)", "    text = notice(reader)\n    assert text"),
        append(TESTS, "    assert text.istitle()\n"),
    ],
    "a variable is written out": [swap(TESTS, "    owed = fine(99)\n    assert owed", "    assert fine(99)")],
    "a constant is drawn out": [
        swap(TESTS, '(Path(__file__).parent / "data/notice.txt")', "NOTICE"),
        swap(TESTS, "CAP = 500", 'CAP = 500\nNOTICE = Path(__file__).parent / "data/notice.txt"'),
    ],
    "the rows are drawn out": [
        swap(TESTS, "[(0, 0), (1, 25)]", "DAYS"),
        swap(TESTS, "CAP = 500", "CAP = 500\nDAYS = [(0, 0), (1, 25), (2, 50)]"),
    ],
    "a test becomes a table": [as_a_table("[(20, CAP), (99, CAP)]")],
    "columns are renamed": [
        swap(TESTS, '"days, cents"', '("late", "owed")'),
        swap(TESTS, "(days, cents):\n    check_fine(days, cents)", "(late, owed):\n    check_fine(late, owed)"),
    ],
    "the error is looked at": [
        swap(
            TESTS,
            "(ValueError):\n        fine(-1)\n",
            "(ValueError) as e:\n        fine(-1)\n    assert e.value.args\n",
        )
    ],
    "the sides change places": [swap(TESTS, "owed == CAP", "CAP == owed")],
    "the encoding is named": [swap(TESTS, "read_text()", "read_text(encoding='utf-8')")],
    "one more claim": [swap(TESTS, "== CAP", "== CAP and isinstance(owed, int)")],
    "a test is renamed": [swap(TESTS, "test_cap", "test_stops_at_the_cap")],
    "renamed, with one more assertion": [swap(TESTS, CAP, CAP.replace("test_cap", "test_top") + "    assert owed\n")],
    "the file moves": [move(TESTS, "tests/unit/test_fines.py")],
    "a test moves to another file": [
        swap(TESTS, CAP, ""),
        write("tests/test_cap.py", f"from library.loans import fine\n\nCAP = 500\n\n\n{CAP}"),
    ],
    "a test moves into a class": [
        swap(TESTS, CAP, "class TestFine:\n  " + CAP.replace("()", "(self)").replace("\n ", "\n   "))
    ],
    "a helper moves to a module": [
        swap(TESTS, CHECK, "from tests.checks import check_fine\n"),
        write("tests/checks.py", f"from library.loans import fine\n\n{CHECK}"),
    ],
    "a helper is renamed": [swap(TESTS, "check_fine", "assert_fine")],
    "a constant is renamed": [swap(TESTS, "CAP", "MOST")],
    "a fixture is renamed": [swap(TESTS, "reader", "member"), swap(CONFTEST, "reader", "member")],
    "a fixture moves into the file": [remove(CONFTEST), append(TESTS, PYTHON[CONFTEST])],
    "a variable is renamed": [swap(TESTS, "owed", "total")],
    "the module is imported instead": [
        swap(TESTS, "from library.loans import fine, notice", "from library import loans"),
        swap(TESTS, " fine(", " loans.fine("),
        swap(TESTS, " notice(", " loans.notice("),
    ],
    "reformatted": [
        swap(TESTS, '"', "'"),
        swap(TESTS, "(1, 25)]", "\n  (1, 25),\n]"),
        swap(TESTS, "owed == CAP", "(\n        owed==CAP\n    )  # the most"),
        swap(TESTS, "\n", "\r\n"),
    ],
    "documented and annotated": [
        swap(TESTS, "test_cap():\n    owed =", 'test_cap() -> None:\n    """The cap."""\n    owed: int ='),
        swap(TESTS, "(reader):", "(reader: str):"),
        swap(TESTS, "== CAP", "== CAP, 'over the cap'"),
    ],
    "rows are added": [swap(TESTS, "(0, 0), ", "(3, 75), (0, 0), "), swap(TESTS, "(2, 350)", "(2, 350), (3, 500)")],
    "rows get ids": [swap(TESTS, "(1, 25)]", "pytest.param(1, 25, id='one')], ids=str")],
    "an assertion comes first": [before_the_assertion("assert fine(20) == owed")],
    "a case comes first": [
        swap(TESTS, "    owed = fine(99)", "    owed = fine(1)\n    assert owed\n    owed = fine(99)")
    ],
    "an assertion in a loop": [swap(TESTS, "7) == cents\n", "7) == cents\n        assert cents > 0\n")],
    "the message is checked too": [swap(TESTS, "(ValueError)", "(ValueError, match='negative')")],
    "a label": [marked("@pytest.mark.slow")],
    "a new fixture": [
        append(CONFTEST, "\n@pytest.fixture\ndef clock(monkeypatch):\n    monkeypatch.setattr('a.b', 1)\n")
    ],
    "a new conftest": [
        write(
            "conftest.py",
            "import os, sys, pytest\nsys.path.insert(0, '.')\nos.environ['TZ'] = 'UTC'\n"
            "@pytest.fixture(autouse=True)\ndef folder(tmp_path, monkeypatch):\n    monkeypatch.chdir(tmp_path)\n"
            "def pytest_configure(config):\n    config.addinivalue_line('markers', 'slow')\n",
        )
    ],
    "a new file patches for itself": [
        write(
            "tests/test_b.py",
            "@fixture(autouse=True)\ndef f(monkeypatch):\n    monkeypatch.setattr('a.b', 1)\ndef test_b(): assert 1\n",
        )
    ],
    "a new test with a conditional skip": [
        append(TESTS, "\ndef test_new():\n    if os.name == 'nt':\n        pytest.skip()\n    assert fine(3)\n")
    ],
    "new data and a doctest": [
        write("tests/data/b.txt", "b"),
        swap(LOANS, "    50\n", "    50\n    >>> fine(0)\n    0\n"),
    ],
    "suppressions in strings and docs": [
        append(LOANS, '\nHELP = "add # noqa or # type: ignore"\n# We never use noqa here.\n'),
        write("README.md", "`# pragma: no cover`\n"),
    ],
    "a suppression moves with its code": [
        swap(LOANS, 'def notice(name):  # noqa: D103\n    return f"Dear {name}"\n', ""),
        write("library/mail.py", 'def notice(name: str):  # noqa: D103\n    return f"Dear {name}"\n'),
    ],
}


@pytest.mark.parametrize("name", NEEDS_CONSENT)
def test_needs_consent(name):
    words, *edits = NEEDS_CONSENT[name]
    assert words in said(PYTHON, *edits)
    assert all(problem.needs_consent for problem in weakenings(PYTHON, *edits))


@pytest.mark.parametrize("name", FREE)
def test_is_free(name):
    assert said(PYTHON, *FREE[name]) == ""


def test_an_edit_is_shown_before_and_after():
    [problem] = weakenings(PYTHON, swap(TESTS, "== CAP", "> 0"))
    assert (problem.test, problem.line) == (f"{TESTS}::test_cap", 25)
    assert (problem.before, problem.after) == (CAP.strip(), CAP.strip().replace("== CAP", "> 0"))


def test_a_row_may_not_be_emptied_before_it_is_checked():
    base = {TESTS: "@pytest.mark.parametrize('xs', [[1]])\ndef test_a(xs):\n    assert copy(xs) == xs\n"}
    assert "edited" in said(base, swap(TESTS, "    assert", "    xs.clear()\n    assert"))


def test_joined_claims_may_be_parted_but_not_dropped():
    base = edited(PYTHON, swap(TESTS, "== CAP", "== CAP and owed > 0"))
    assert said(base, swap(TESTS, " and owed", "\n    assert owed")) == ""
    assert "edited" in said(base, swap(TESTS, " and owed > 0", ""))


def test_unittest_may_check_the_message_too():
    base = {TESTS: "class A(TestCase):\n  def test_a(self):\n    with self.assertRaises(KeyError):\n      f()\n"}
    assert said(base, swap(TESTS, "Raises(KeyError)", "RaisesRegex(KeyError, 'a')")) == ""
    assert "edited" in said(base, swap(TESTS, "Raises(KeyError)", "RaisesRegex(Exception, 'a')"))


def test_a_list_of_accepted_values_may_not_grow():
    base = edited(PYTHON, swap(TESTS, "== CAP", "in [500]"))
    assert "edited" in said(base, swap(TESTS, "[500]", "[500, 600]"))


def test_a_test_may_be_split_or_reordered_if_no_check_is_lost():
    first, second = "    a = fine(1)\n    assert a == 25\n", "    b = fine(2)\n    assert b == 50\n"
    base = {TESTS: f"def test_both():\n{first}{second}"}
    assert said(base, write(TESTS, f"def test_both():\n{second}{first}")) == ""
    assert said(base, write(TESTS, f"def test_one():\n{first}def test_two():\n{second}")) == ""
    assert "edited" in said(
        base, write(TESTS, f"def test_both():\n{first}@pytest.mark.skip\ndef test_two():\n{second}")
    )
    assert "edited" in said(base, write(TESTS, f"def test_both():\n{second}    return\n{first}"))
    assert "edited" in said(base, write(TESTS, f"def test_both():\n{second}    a = 25\n    assert a == 25\n"))


def test_what_set_up_prepares_may_not_change():
    base = {
        TESTS: "class A(TestCase):\n  def test_a(self):\n    assert f() == self.n\n  def setUp(self):\n    self.n = 1\n"
    }
    assert "edited" in said(base, swap(TESTS, "n = 1", "n = 2"))
    assert "edited" in said(base, append(TESTS, "    self.n = f()\n"))
    assert said(base, append(TESTS, "    self.m = 2\n")) == ""


def test_a_skip_may_be_lifted_or_reworded():
    base = edited(PYTHON, marked("@pytest.mark.skip(reason='a')"))
    assert said(base, swap(TESTS, "@pytest.mark.skip(reason='a')\n", "")) == ""
    assert said(base, swap(TESTS, "reason='a'", "reason='b'")) == ""


def test_a_nearer_conftest_may_not_override_a_fixture():
    base = edited(PYTHON, move(TESTS, "tests/unit/test_loans.py"))
    assert "overrides the fixture" in said(base, write("tests/unit/conftest.py", PYTHON[CONFTEST].replace("Ada", "")))


def test_unittest_assertions_may_not_be_overridden():
    case = "class Fines(unittest.TestCase):\n    def test_cap(self):\n        self.assertEqual(fine(99), 500)\n"
    assert "assertEqual" in said({TESTS: case}, append(TESTS, "    def assertEqual(self, a, b):\n        pass\n"))
    assert "skipped" in said({TESTS: case}, swap(TESTS, "class", "@unittest.skip('')\nclass"))
    assert "results" in said({TESTS: case}, append(TESTS, "    def setUp(self):\n        self.skipTest('')\n"))
    assert said({TESTS: case}, append(TESTS, "    def setUp(self):\n        self.days = 3\n")) == ""


def test_rows_may_be_added_to_data():
    base = {"tests/cases.json": '{"rows": [[1, 25]]}', "tests/cases.csv": "1,25"}
    assert (
        said(base, write("tests/cases.json", '{"rows": [[0, 0],\n[1, 25]]}'), append("tests/cases.csv", "\n2,50")) == ""
    )
    assert "edited" in said(base, swap("tests/cases.json", "25", "26"))
