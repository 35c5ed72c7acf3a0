"""Issue 1: the roles that only rigor `thorough` and `extreme` call."""

from bot.demo.model.turns import answer
from bot.demo.stories.discounts_plan import QUESTION, SPEC
from bot.demo.stories.moves import blind_tests

CODES = """
from shop.discounts import apply_code


def test_a_percentage_is_rounded_down():
    assert apply_code(999, "SPRING10") == 900


def test_an_amount_comes_off_any_sum():
    assert apply_code(12345, "WELCOME5") == 11845
"""

UNKNOWN_CODES = """
import pytest

from shop.discounts import UnknownCode, apply_code


def test_a_code_in_lower_case_is_unknown():
    with pytest.raises(UnknownCode):
        apply_code(1000, "spring10")
"""

SHIPPING = """
from shop.shipping import shipping


def test_a_large_order_ships_free():
    assert shipping(25000) == 0
"""

CHECKOUT = """
from shop.cart import Line
from shop.checkout import total


def test_a_discount_can_cost_the_free_shipping():
    assert total([Line("kettle", 5200)], "WELCOME5") == 5195
"""

POINT = {"kind": "ambiguous", "where": "R2", "text": "`spring10` could be a known code or an unknown one."}
DECISION = "A code must be typed exactly, in capitals."

SCRIPT = {
    "1/spec_review/spec_reader/1": [answer(points=[POINT])],
    "1/spec_review/spec_writer/1": [
        answer(
            **SPEC | {"assumptions": [DECISION]},
            questions=[QUESTION],
            responses=[{"point": 1, "text": f"Now stated. {DECISION}"}],
        )
    ],
    "1/spec_review/spec_reader/*": [answer(points=[])],
    "1/blind_tests/test_designer/*": blind_tests(
        {
            "R1": ("tests/test_acceptance_codes.py", CODES),
            "R2": ("tests/test_acceptance_unknown_codes.py", UNKNOWN_CODES),
            "R3": ("tests/test_acceptance_shipping.py", SHIPPING),
            "R4": ("tests/test_acceptance_checkout.py", CHECKOUT),
        }
    ),
    "1/code_review/cross_examiner_*/*": [answer(holds=True, reason="The lines that it names do what it says.")],
}
