import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stages.toolkit.project.runners.runner import RunnerReport
from stages.toolkit.project.runners.tap import parse_tap

NESTED = """TAP version 14
# Subtest: cart
    ok 1 - should be equal
    # Subtest: when empty
        not ok 1 - should be equal
          ---
          stack: |
            ok 9 - only text
          ...
        1..1
    not ok 2 - when empty # time=1.5ms
    1..2
not ok 1 - cart # time=3ms
ok 2 - later # SKIP no printer
1..2
"""
HEADED = "TAP version 13\n# adds\nok 1 equal\nok 2 equal\n# halves\nok 3 equal\nnot ok 4 equal\n1..4\n# tests 4\n"


def results(text):
    report = RunnerReport()
    parse_tap(text).add_to(report, None)
    return {test.id: test.status for test in report.tests}


@pytest.mark.parametrize(
    "text, expected",
    [
        ("1..2\nok 1 - adds\nnot ok 2 halves\n# line 3\n", {"adds": "passed", "halves": "failed"}),
        ("\ufeff1..1\r\nok 7 2 is even \\# 1\r\n", {"2 is even # 1": "passed"}),
        ("> npm test\nok\nnot ok 2 soon # TODO\n1..2", {"(unnamed)": "passed", "soon": "skipped"}),
        (HEADED, {"adds": "passed", "halves": "failed"}),
        (NESTED, {"cart": "failed", "cart > when empty": "failed", "later": "skipped"}),
    ],
)
def test_ids_hold_no_numbers(text, expected):
    assert results(text) == expected
    assert parse_tap(text).is_whole


@pytest.mark.parametrize("text", ["", "ok\n", "ok  \texample.com/shop\t0.1s\n", "1..3\n"])
def test_other_output_is_not_tap(text):
    assert parse_tap(text) is None


@settings(derandomize=True, max_examples=150)
@given(st.integers(0, NESTED.rindex("2")), st.text(max_size=5))
def test_damage_is_survived_and_a_cut_is_noticed(position, noise):
    cut = parse_tap(NESTED[:position])
    assert cut is None or not cut.is_whole
    if damaged := parse_tap(NESTED[:position] + noise + NESTED[position:]):
        damaged.add_to(RunnerReport(), None)
