"""Reading a check's output, and telling new errors from old."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stages.toolkit.project.checks.output import read_diagnostics, why_it_failed
from stages.toolkit.verify.change import Change, ChangedFile, FileVersion
from stages.toolkit.verify.new_errors import new_diagnostics

PATHS = {"a.py", "b.py", "my dir/c.py", "web/a.ts"}


@pytest.mark.parametrize(
    "output, expected",
    [
        ("a.py:3: error: Bad  [x]\n    code = 'b.py'\nFound 1 error", [("a.py", 3, "error: Bad  [x]")]),
        ("./my dir/c.py:1:1: F401 unused", [("my dir/c.py", 1, "F401 unused")]),
        ("F401 `b.py` unused\n --> a.py:1:8\n  |\n1 | import b.py\nhelp: Remove", [("a.py", 1, "F401 `b.py` unused")]),
        ("a.ts(4,2): error TS2322: No.", [("web/a.ts", 4, "error TS2322: No.")]),
        ("\nweb/a.ts\n  2:7  error  Unused   no-unused\n\n1 problem", [("web/a.ts", 2, "error Unused no-unused")]),
        ("a.py\n  a.py:9:5 - error: Unbound", [("a.py", 9, "error: Unbound")]),
        ("  x Unused\n   ,-[web/a.ts:1:5]", [("web/a.ts", 1, "x Unused")]),
        ("would reformat b.py\nOh no!", [("b.py", None, "would reformat b.py")]),
        ("a.py\nb.py", [("a.py", None, "this file is listed"), ("b.py", None, "this file is listed")]),
        ('Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 1', []),
    ],
)
def test_the_usual_forms_of_output(output, expected):
    assert [(each.path, each.line, each.text) for each in read_diagnostics(output, PATHS, "web")] == expected


@pytest.mark.parametrize(
    "output, expected",
    [
        (
            "mypy....Failed\n- hook id: mypy\n- exit code: 1\n\nExecutable `mypy` not found",
            "Executable `mypy` not found",
        ),
        ("Traceback (most recent call last):\n  File 'x'\nKeyError: 1", "KeyError: 1"),
        ("An unexpected error has occurred: CalledProcessError: git\nstderr:\n  fatal: no host", "fatal: no host"),
        ("", ""),
    ],
)
def test_the_cause_of_a_failure(output, expected):
    assert why_it_failed(output) == expected


def new_errors(before, now, *files):
    versions = [[FileVersion(path, text.encode()) for path, text in file] for file in files]
    change = Change("base", "head", [ChangedFile(old, new) for old, new in versions], [], [])
    found = new_diagnostics(read_diagnostics(before, PATHS), read_diagnostics(now, PATHS), change)
    return [f"{each.path}:{each.line}" for each in found]


@pytest.mark.parametrize(
    "before, now, files, expected",
    [
        ("a.py:1: E1 (90 > 79)", "a.py:2: E1 (95 > 79)", [[("a.py", "x"), ("a.py", "\nxx")]], []),
        ("a.py:1: E1", "a.py:1: E2", [], ["a.py:1"]),
        ("a.py:1: E1", "a.py:1: E1\na.py:2: E1", [[("a.py", "old"), ("a.py", "new\nold")]], ["a.py:1"]),
        ("a.py:1: E1", "b.py:1: E1", [[("a.py", "x"), ("b.py", "x")]], []),
        ("a.py:1: E1", "b.py:1: E1", [[("a.py", "x"), ("a.py", "")], [("b.py", ""), ("b.py", "x")]], []),
        ("a.py:1: E1", "b.py:1: E1", [[("a.py", "x"), ("a.py", "")], [("b.py", ""), ("b.py", "y")]], ["b.py:1"]),
    ],
    ids=["shifted", "another rule", "one more", "renamed file", "moved code", "fixed here and made there"],
)
def test_only_new_errors_are_the_changes(before, now, files, expected):
    assert new_errors(before, now, *files) == expected


PIECES = st.sampled_from(["a.py", "b.py", ":", "1", " ", "\n", "-->", "(2,3)", "error", "../"])


@settings(derandomize=True, max_examples=200)
@given(st.lists(PIECES, max_size=14).map("".join))
def test_no_output_has_new_errors_against_itself(output):
    assert {each.path for each in read_diagnostics(output, PATHS)} <= PATHS
    assert new_errors(output, output) == []
