"""Issue 2: a one-line fix, which takes the quick route."""

from bot.demo.model.turns import answer
from bot.demo.stories.moves import blind_tests, built, case, edit, picks, read, requirements, run_tests, tests_in, write

FILES = ["shop/receipt.py", "tests/test_receipt.py"]
HOW = "Pad the cents to two digits in `dollars`."
CASES = [case(1, "Edge Case", "R1", "`dollars(1205)` is `$12.05`.")]

SPEC: dict[str, object] = {
    "title": "Show cents with two digits",
    "kind": "bug",
    "summary": "Receipts drop the leading zero of the cents, so $12.05 reads as $12.5. They will always have two.",
    "requirements": requirements("WHEN an amount has fewer than ten cents, `dollars` SHALL show them with two digits."),
    "seams": ["`shop.receipt.dollars(cents: int) -> str`"],
    "small": {
        "description": HOW,
        "files": FILES,
        "cases": CASES,
    },
}

TESTS = """
from shop.receipt import dollars


def test_dollars():
    assert dollars(1295) == "$12.95"


def test_cents_have_two_digits():
    assert dollars(1205) == "$12.05"
"""

BLIND_TEST = """
from shop.receipt import dollars


def test_whole_dollars_show_two_zeros():
    assert dollars(700) == "$7.00"
"""

TASK = {
    "number": 1,
    "title": "Pad the cents",
    "description": HOW,
    "requirements": ["R1"],
    "files": FILES,
    "weight": "light",
}

SCRIPT = {
    "2/context_pack/context_picker/*": [picks("shop/receipt.py", "tests/test_receipt.py")],
    "2/spec_finalizer/spec_writer/*": [answer(**SPEC)],
    "2/task_1/tester/1": [
        write("tests/test_receipt.py", TESTS),
        tests_in("tests/test_receipt.py", T1="test_cents_have_two_digits"),
    ],
    "2/task_1/builder/1": [
        read("shop/receipt.py"),
        edit("shop/receipt.py", "{cents % 100}", "{cents % 100:02}"),
        run_tests(),
        built("fix: show cents with two digits", "`dollars` pads the cents with a zero."),
    ],
    "2/code_review/reviewer_*/*": [answer(findings=[])],
    # From rigor `thorough` up there is no quick route.
    "2/spec_review/spec_reader/*": [answer(points=[])],
    "2/reproduce/reproducer/*": [
        write("tests/test_receipt.py", TESTS),
        answer(test="tests/test_receipt.py::test_cents_have_two_digits", tried="The amount from the issue."),
    ],
    "2/plan/planner/*": [answer(approach=HOW, tasks=[TASK])],
    "2/critique/critic_*/*": [answer(flags=[])],
    "2/test_plan/test_planner/*": [answer(cases=CASES)],
    "2/blind_tests/test_designer/*": blind_tests({"R1": ("tests/test_acceptance_receipt.py", BLIND_TEST)}),
    "2/task_1/spec_checker/*": [answer(notes=[])],
    "2/context_sync/context_keeper/*": [answer(reason="Nothing has become untrue.")],
}
