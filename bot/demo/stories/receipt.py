"""Issue 2: a one-line fix, which takes the quick route."""

from bot.demo.model.turns import answer
from bot.demo.stories.moves import add_below, built, case, edit, picks, read, requirements, run_tests, tests_in

SPEC: dict[str, object] = {
    "title": "Show cents with two digits",
    "kind": "bug",
    "summary": "Receipts drop the leading zero of the cents, so $12.05 reads as $12.5. They will always show two digits.",
    "requirements": requirements("WHEN an amount has fewer than ten cents, `dollars` SHALL show them with two digits."),
    "seams": ["`shop.receipt.dollars(cents: int) -> str`"],
    "small": {
        "description": "Pad the cents to two digits in `dollars`.",
        "files": ["shop/receipt.py", "tests/test_receipt.py"],
        "cases": [case(1, "Edge Case", "R1", "`dollars(1205)` is `$12.05`.")],
    },
}

TEST = """
def test_cents_have_two_digits():
    assert dollars(1205) == "$12.05"
"""

SCRIPT = {
    "2/context_pack/context_picker/*": [picks("shop/receipt.py", "tests/test_receipt.py")],
    "2/spec_finalizer/spec_writer/*": [answer(**SPEC)],
    "2/task_1/tester/1": [
        add_below("tests/test_receipt.py", '    assert dollars(1295) == "$12.95"', TEST),
        tests_in("tests/test_receipt.py", T1="test_cents_have_two_digits"),
    ],
    "2/task_1/builder/1": [
        read("shop/receipt.py"),
        edit("shop/receipt.py", "{cents % 100}", "{cents % 100:02}"),
        run_tests(),
        built("fix: show cents with two digits", "`dollars` pads the cents with a zero."),
    ],
    "2/code_review/reviewer_*/*": [answer(findings=[])],
}
