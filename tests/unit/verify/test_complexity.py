import pytest

from stages.toolkit.verify.complexity import Complexity
from tests.support.static_checks import change_between


def function(branches, name="name"):
    return {"a.py": f"def {name}(n):\n" + "".join(f"    if n == {n}: return {n}\n" for n in range(branches))}


def coverage(branches, untested):
    lines = frozenset(range(2, branches + 2))
    return {"a.py": (frozenset(sorted(lines)[untested:]), lines)}


@pytest.mark.parametrize(
    "before, after, advice",
    [  # Each side is its branches, and how many of those are untested.
        ((35, 0), (36, 0), None),
        ((35, 9), (36, 9), None),
        ((35, 0), (36, 1), "Test its new lines, or split it."),
        ((35, 0), (70, 0), "Split it."),
        ((20, 0), (35, 0), "Split it."),
        ((3, 0), (12, 9), "Test more of it, or split it."),
    ],
)
def test_complexity_is_raised_only_where_the_author_can_act(before, after, advice):
    complexity = Complexity.of(change_between(function(before[0]), function(after[0])), 30)
    problems = complexity.problems(coverage(*after), coverage(*before))
    assert [problem.message.rpartition("). ")[2] for problem in problems] == ([advice] if advice else [])


def test_a_renamed_function_is_not_a_new_one():
    change = change_between(function(35), function(36, name="label"))
    assert Complexity.of(change, 30).problems(None, None) == []
