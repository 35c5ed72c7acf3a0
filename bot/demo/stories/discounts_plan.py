"""Issue 1, up to its test plan."""

from bot.demo.model.turns import answer
from bot.demo.stories.moves import case, picks, read, requirements

QUESTION = {
    "text": "Does a discount count against the $50 that earns free shipping?",
    "options": [
        {"text": "Yes, use what is paid for the goods", "recommended": True},
        {"text": "No, use the list price"},
    ],
    "reason": "otherwise a code earns two rewards at once",
}

SPEC: dict[str, object] = {
    "title": "Add discount codes and free shipping",
    "kind": "feature",
    "summary": "Checkout will accept the codes `SPRING10` and `WELCOME5`, and orders of $50 or more will ship free.",
    "requirements": requirements(
        "WHEN a known code is given, the shop SHALL take its percentage or its amount off the goods.",
        "IF a code is unknown, THEN the shop SHALL raise `UnknownCode`.",
        "WHEN the goods are worth $50 or more, shipping SHALL be free.",
        "WHEN checkout is given a code, it SHALL charge the discounted goods plus their shipping.",
    ),
    "seams": [
        "`shop.discounts.apply_code(cents: int, code: str) -> int`",
        "`shop.shipping.shipping(cents: int) -> int`",
        "`shop.checkout.total(lines: list[Line], code: str | None = None) -> int`",
    ],
    "decisions": ["A percentage discount is rounded down to a whole cent."],
    "out_of_scope": ["More than one code on an order", "Codes that expire"],
}

PLAN: dict[str, object] = {
    "approach": "Codes get a module of their own, shipping gets a threshold, and `total` joins the two.",
    "alternatives": ["A discount as a negative cart line: it would show up in every subtotal."],
    "risks": ["`total` gains an optional argument, so its callers are unaffected."],
}

TASKS = [
    {
        "number": 1,
        "title": "Apply a discount code",
        "description": "Add `apply_code` and `UnknownCode` in a new module, with the two codes as data.",
        "requirements": ["R1", "R2"],
        "files": ["shop/discounts.py", "tests/test_discounts.py"],
    },
    {
        "number": 2,
        "title": "Ship free from $50",
        "description": "Make `shipping` return 0 from 5000 cents up.",
        "requirements": ["R3"],
        "files": ["shop/shipping.py", "tests/test_shipping.py"],
        "weight": "light",
    },
    {
        "number": 3,
        "title": "Accept a code at checkout",
        "description": "Give `total` an optional `code`, applied to the goods before shipping is worked out.",
        "requirements": ["R4"],
        "files": ["shop/checkout.py", "tests/test_checkout.py"],
        "blocked_by": [1, 2],
    },
]

CASES = [
    case(1, "Happy Path", "R1", "`SPRING10` makes 2000 cents 1800."),
    case(1, "Happy Path", "R1", "`WELCOME5` makes 2000 cents 1500."),
    case(1, "Error Case", "R2", "`NOPE` raises `UnknownCode`."),
    case(2, "Edge Case", "R3", "Goods worth exactly 5000 cents ship free."),
    case(2, "Regression", "R3", "Goods worth 4999 cents still cost 495 to ship."),
    case(3, "Happy Path", "R4", "Goods of 2000 cents with `SPRING10` cost 2295 in all."),
]

SCRIPTED = "The demo's model is a script, so it cannot follow what you wrote"

SCRIPT = {
    "1/context_pack/context_picker/*": [picks("shop/checkout.py", "shop/shipping.py", "tests/test_checkout.py")],
    "1/spec_finalizer/spec_writer/1": [read("shop/cart.py"), answer(**SPEC, questions=[QUESTION])],
    "1/plan/planner/1": [answer(**PLAN, tasks=TASKS)],
    "1/critique/critic_*/*": [answer(flags=[])],
    "1/test_plan/test_planner/*": [answer(cases=CASES)],
    # For those who steer the run. Each revision differs from the one before, as a real one would.
    **{
        f"1/spec_finalizer/spec_writer/{attempt}": [answer(**SPEC, assumptions=[f"{SCRIPTED} (revision {attempt})."])]
        for attempt in range(2, 10)
    },
    "1/plan/planner/*": [answer(**PLAN, tasks=[], keep=[1, 2, 3])],
    "1/revise_*/request_reader/*": [answer(target="spec", title="Revise the spec")],
    "1/answer_*/answer_reader/*": [answer(answers=[{"question": 1, "answer": f"{SCRIPTED}."}])],
    "1/ask_*/explainer/*": [answer(text=f"{SCRIPTED}. In short: {PLAN['approach']}")],
}
