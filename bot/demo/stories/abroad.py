"""Issue 3: a campaign of three children, the last of which is blocked by the other two."""

from dataclasses import dataclass

from bot.demo.model.turns import Turn, answer
from bot.demo.stories.moves import built, case, picks, requirements, tests_in, write


@dataclass(frozen=True)
class Part:
    module: str
    title: str
    scenario: tuple[str, str, str]
    call: str
    result: str
    code: str

    @property
    def files(self) -> list[str]:
        return [f"shop/{self.module}.py", f"tests/test_{self.module}.py"]

    @property
    def criterion(self) -> str:
        return f"`{self.call}` is `{self.result}`."


PARTS = [
    Part(
        "currency",
        "Show prices in pounds and euros",
        ("a price of 1205", "it is shown in GBP", "it reads £12.05"),
        'money(1205, "GBP")',
        '"£12.05"',
        'SIGNS = {"USD": "$", "GBP": "£", "EUR": "€"}\n\n\ndef money(cents: int, currency: str) -> str:\n'
        '    return f"{SIGNS[currency]}{cents // 100}.{cents % 100:02}"\n',
    ),
    Part(
        "vat",
        "Work out VAT by country",
        ("goods of 1000", "they are sold to Germany", "the VAT is 190"),
        'vat(1000, "DE")',
        "190",
        'RATES = {"GB": 20, "DE": 19, "FR": 20}\n\n\ndef vat(cents: int, country: str) -> int:\n'
        "    return (cents * RATES[country] + 50) // 100\n",
    ),
    Part(
        "invoice",
        "Print an invoice with its VAT",
        ("goods of 1000 sold to Germany", "the invoice is printed in EUR", "it shows the goods, the VAT and the total"),
        'invoice(1000, "DE", "EUR")',
        '"Goods €10.00, VAT €1.90, total €11.90"',
        "from shop.currency import money\nfrom shop.vat import vat\n\n\n"
        "def invoice(cents: int, country: str, currency: str) -> str:\n    tax = vat(cents, country)\n"
        "    goods, added, total = (money(amount, currency) for amount in (cents, tax, cents + tax))\n"
        '    return f"Goods {goods}, VAT {added}, total {total}"\n',
    ),
]

BRIEF: dict[str, object] = {
    "summary": "The shop will show prices in pounds and euros, charge VAT by country, and print an invoice with both.",
    "in_scope": ["The UK, Germany and France"],
    "out_of_scope": ["Exchange rates"],
    "decomposition": [part.title for part in PARTS],
    "scenarios": [
        dict(zip(("id", "given", "when", "then"), (f"S{number}", *part.scenario), strict=True))
        for number, part in enumerate(PARTS, 1)
    ],
}

QUESTION = {
    "text": "Do the listed prices include VAT?",
    "options": [{"text": "No, add it on the invoice", "recommended": True}, {"text": "Yes, break it out"}],
    "reason": "today's prices then stay as they are",
}

DESIGN: dict[str, object] = {
    "overview": "Three small modules. Currencies and VAT know nothing of each other, and the invoice uses both.",
    "components": [f"`{part.files[0]}`: {part.criterion}" for part in PARTS],
    "diagram": "\n".join(
        ["C4Component", *(f'Component({part.module}, "{part.module}.py")' for part in PARTS)]
        + [f'Rel(invoice, {part.module}, "calls")' for part in PARTS[:2]]
    ),
    "decisions": [
        {
            "title": "Amounts stay whole numbers",
            "context": "A money class could carry the currency.",
            "decision": "Pass the currency beside the cents.",
            "consequences": "No existing signature changes.",
        }
    ],
}

PRP: dict[str, object] = {
    "goal": "A customer in the UK or the EU gets an invoice in their currency that shows the VAT.",
    "reason": "The shop cannot lawfully sell there without one.",
    "context": ["Every amount is a whole number of cents."],
    "approach": [part.title for part in PARTS],
    "validation": [f"S{number}: {part.criterion}" for number, part in enumerate(PARTS, 1)],
}

SLICES = [
    {
        "key": number,
        "title": part.title,
        "description": f"Add `{part.files[0]}`.",
        "criteria": [part.criterion],
        "scenarios": [f"S{number}"],
        "files": part.files,
        "blocked_by": [1, 2] if part is PARTS[2] else [],
        "needs_person": part is PARTS[2],
    }
    for number, part in enumerate(PARTS, 1)
]


def _child(part: Part) -> dict[str, list[Turn]]:
    """Keyed by its title, since a child's number is not known before it is filed."""
    function = part.call.partition("(")[0]
    test = f"from shop.{part.module} import {function}\n\n\n"
    test += f"def test_{function}():\n    assert {part.call} == {part.result}\n"
    given, when, then = part.scenario
    spec = answer(
        title=part.title,
        kind="feature",
        summary=f"Adds `{part.files[0]}`.",
        requirements=requirements(f"WHEN given {given} and {when}, the shop SHALL see that {then}."),
        small={
            "description": "Add the module.",
            "files": part.files,
            "cases": [case(1, "Happy Path", "R1", part.criterion)],
        },
    )
    return {
        f"{part.title}/context_pack/context_picker/*": [picks("shop/receipt.py")],
        f"{part.title}/spec_finalizer/spec_writer/*": [spec],
        f"{part.title}/task_1/tester/*": [write(part.files[1], test), tests_in(part.files[1], T1=f"test_{function}")],
        f"{part.title}/task_1/builder/*": [write(part.files[0], part.code), built(part.title, part.criterion)],
        f"{part.title}/code_review/reviewer_*/*": [answer(findings=[])],
    }


CHILDREN = [part.title for part in PARTS]
MATCHES = [
    {"scenario": f"S{number}", "tests": [f"{part.files[1]}::test_{part.call.partition('(')[0]}"]}
    for number, part in enumerate(PARTS, 1)
]
SCRIPT = {
    "3/context_pack/context_picker/*": [picks("shop/checkout.py", "shop/receipt.py")],
    "3/grill/interviewer/1": [answer(**BRIEF, questions=[QUESTION])],
    "3/grill/interviewer/*": [answer(**BRIEF, decisions=["Listed prices do not include VAT."])],
    "3/design/designer/*": [answer(**DESIGN)],
    "3/prp/prp_writer/*": [answer(**PRP)],
    "3/refine_design/designer/*": [answer(design=None)],
    "3/fan_out/slicer/*": [answer(slices=SLICES)],
    "3/integrate/integrator/*": [answer(matches=MATCHES)],
} | {call: turns for part in PARTS for call, turns in _child(part).items()}
