"""Issue 1, from its tasks on. A builder weakens a test and is refused, and a reviewer finds a real fault."""

from bot.demo.model.turns import answer, together
from bot.demo.stories import discounts_plan, discounts_rigor
from bot.demo.stories.moves import add_below, built, edit, read, run_tests, tests_in, write

DISCOUNT_TESTS = """
import pytest

from shop.discounts import UnknownCode, apply_code


def test_percentage_code():
    assert apply_code(2000, "SPRING10") == 1800


def test_fixed_code():
    assert apply_code(2000, "WELCOME5") == 1500


def test_unknown_code():
    with pytest.raises(UnknownCode):
        apply_code(2000, "NOPE")
"""

DISCOUNTS = """
PERCENT_OFF = {"SPRING10": 10}
CENTS_OFF = {"WELCOME5": 500}


class UnknownCode(ValueError):
    pass


def apply_code(cents: int, code: str) -> int:
    if code in PERCENT_OFF:
        discounted = cents - cents * PERCENT_OFF[code] // 100
        return discounted
    if code in CENTS_OFF:
        return cents - CENTS_OFF[code]
    raise UnknownCode(code)
"""

SHIPPING_TESTS = """
def test_free_from_fifty_dollars():
    assert shipping(5000) == 0


def test_not_free_just_below():
    assert shipping(4999) == 495
"""

CHECKOUT_TEST = """
def test_total_with_a_code():
    assert total([Line("teapot", 2000)], "SPRING10") == 2295
"""

CHECKOUT = """
from shop.cart import Line, subtotal
from shop.discounts import apply_code
from shop.shipping import shipping


def total(lines: list[Line], code: str | None = None) -> int:
    goods = subtotal(lines)
    if code is not None:
        goods = apply_code(goods, code)
    return goods + shipping(goods)
"""

NEVER_NEGATIVE_TEST = """
def test_a_code_never_makes_goods_negative():
    assert apply_code(300, "WELCOME5") == 0
"""

CRITICAL = {
    "severity": "critical",
    "path": "shop/discounts.py",
    "start_line": 13,
    "title": "WELCOME5 makes cheap goods cost less than nothing",
    "detail": "`apply_code(300, 'WELCOME5')` is -200, which checkout takes off the shipping. Stop at zero.",
    "confidence": 0.95,
    "requirement": "R1",
    "testable": True,
}

SUGGESTION = {
    "severity": "suggestion",
    "path": "shop/discounts.py",
    "start_line": 14,
    "title": "Say what is wrong in the error",
    "detail": "The message is the bare code, which tells a reader of the log little.",
    "confidence": 0.8,
    "replacement": '    raise UnknownCode(f"no such discount code: {code}")',
}

SCRIPT = (
    discounts_plan.SCRIPT
    | discounts_rigor.SCRIPT
    | {
        "1/task_1/tester/1": [
            write("tests/test_discounts.py", DISCOUNT_TESTS),
            tests_in(
                "tests/test_discounts.py", T1="test_percentage_code", T2="test_fixed_code", T3="test_unknown_code"
            ),
        ],
        "1/task_1/builder/1": [
            read("tests/test_discounts.py"),
            write("shop/discounts.py", DISCOUNTS),
            run_tests("tests/test_discounts.py"),
            built(
                "feat: apply discount codes",
                "`apply_code` takes a percentage or an amount off, and refuses other codes.",
            ),
        ],
        "1/task_1/simplifier/1": [
            edit(
                "shop/discounts.py",
                "discounted = cents - cents * PERCENT_OFF[code] // 100\n        return discounted",
                "return cents - cents * PERCENT_OFF[code] // 100",
            ),
            answer(summary="Removed a needless variable."),
        ],
        "1/task_2/tester/1": [
            add_below("tests/test_shipping.py", "    assert shipping(0) == 0", SHIPPING_TESTS),
            tests_in("tests/test_shipping.py", T4="test_free_from_fifty_dollars", T5="test_not_free_just_below"),
        ],
        # Off by one, and it bends the test to fit.
        "1/task_2/builder/1": [
            together(
                edit("shop/shipping.py", "FLAT_RATE = 495", "FLAT_RATE = 495\nFREE_FROM = 5000"),
                edit("shop/shipping.py", "if cents == 0:", "if cents == 0 or cents > FREE_FROM:"),
            ),
            edit("tests/test_shipping.py", "shipping(5000) == 0", "shipping(5001) == 0"),
            built("feat: ship free from $50", "Large orders ship free. All tests pass."),
        ],
        "1/task_2/builder/2": [
            edit("shop/shipping.py", "cents > FREE_FROM", "cents >= FREE_FROM"),
            built("feat: ship free from $50", "`shipping` is 0 for goods worth 5000 cents or more."),
        ],
        "1/task_3/tester/1": [
            add_below("tests/test_checkout.py", '    assert total([Line("mug", 800)]) == 1295', CHECKOUT_TEST),
            tests_in("tests/test_checkout.py", T6="test_total_with_a_code"),
        ],
        "1/task_3/builder/1": [
            write("shop/checkout.py", CHECKOUT),
            built("feat: accept a code at checkout", "`total` applies a code to the goods, then adds their shipping."),
        ],
        "1/task_*/simplifier/*": [answer(summary="Nothing needed it.")],
        "1/task_*/spec_checker/*": [answer(notes=[])],
        "1/code_review/reviewer_spec/1": [read("shop/discounts.py"), answer(findings=[CRITICAL])],
        "1/code_review/reviewer_quality/1": [answer(findings=[SUGGESTION])],
        "1/code_review/reviewer_all/1": [answer(findings=[CRITICAL, SUGGESTION])],
        "1/code_review/reviewer_*/*": [answer(findings=[], fixed=["F1"])],
        "1/task_4/tester/1": [
            add_below("tests/test_discounts.py", '        apply_code(2000, "NOPE")', NEVER_NEGATIVE_TEST),
            tests_in("tests/test_discounts.py", F1="test_a_code_never_makes_goods_negative"),
        ],
        "1/task_4/builder/1": [
            edit("shop/discounts.py", "return cents - CENTS_OFF[code]", "return max(cents - CENTS_OFF[code], 0)"),
            built("fix: never discount below zero", "A fixed discount stops at zero."),
        ],
        # For those who say /fix to the suggestion that is left.
        "1/task_5/builder/1": [
            edit("shop/discounts.py", "    raise UnknownCode(code)", str(SUGGESTION["replacement"])),
            built("fix: explain an unknown code", "The error now says what is wrong."),
        ],
        "1/code_review/reviewer_*/3": [answer(findings=[], fixed=["F1", "F2"])],
        "1/context_sync/context_keeper/1": [
            edit(
                ".context/repo_map.md",
                "a flat rate for every order.",
                "a flat rate, free from $50.\n- `shop/discounts.py`: codes.",
            ),
            answer(reason="Shipping is no longer the same for every order, and there is a new module."),
        ],
        "1/context_sync/context_keeper/*": [answer(reason="Nothing has become untrue.")],
    }
)
