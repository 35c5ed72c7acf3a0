"""The benchmark story: two waves of three medium tasks. Testers and builders take ten turns, and other roles one."""

import tomllib
from pathlib import Path
from string import Template

from benchmarks.parts.testbed import Testbed
from bot.demo.github.state import RepositoryRecord
from bot.demo.model.turns import Turn, answer, together, tool
from bot.demo.stories.moves import built, case, edit, picks, read, requirements, run_tests, tests_in

REPOSITORY = "bench/depot"
REQUEST_SECONDS = 2.0
WAVES = (("order", "invoice", "payment"), ("refund", "credit", "shipment"))
KINDS = dict(enumerate(WAVES[0] + WAVES[1], 1))
ISSUE = (
    "Monthly totals for every book",
    "The accountant adds up each book by hand. Give every book a total for each month of a period, without what was "
    "voided. Do orders, invoices and payments first: the other three books must follow what is settled on there.",
)
_SOURCE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def _text(part: str, kind: str) -> str:
    return Template(_SOURCE["each"][part]).substitute(kind=kind, Kind=kind.title())


def paths(kind: str) -> tuple[str, str]:
    return f"depot/{kind}s.py", f"tests/test_{kind}s.py"


FILES: dict[str, str] = _SOURCE["files"] | {
    path: _text(part, kind)
    for kind in KINDS.values()
    for path, part in zip(paths(kind), ("module", "tests"), strict=True)
}


def tester(number: int) -> list[Turn]:
    kind, first_case = KINDS[number], 3 * number - 2
    module, tests = paths(kind)
    names = ("test_totals_by_month", "test_totals_of_an_empty_book", "test_void_entries_are_left_out_of_totals")
    below = "def test_csv_round_trip(book):"
    return [
        read(module),
        read(tests),
        read("tests/conftest.py"),
        tool("search", pattern="month_of|def within"),
        read("depot/common.py"),
        edit(tests, below, f"{_text('first_tests', kind)}\n\n{below}"),
        edit(tests, below, f"{_text('second_tests', kind)}\n\n{below}"),
        run_tests(tests),
        tool("shell", command="git status --short && git diff --stat"),
        tests_in(tests, **{f"T{first_case + nth}": name for nth, name in enumerate(names)}),
    ]


def builder(number: int) -> list[Turn]:
    """Its first try counts the voided entries too, which the tests show it."""
    kind = KINDS[number]
    module, tests = paths(kind)
    loop = "    for entry in book.within(period):\n"
    return [
        read(tests),
        read(module),
        tool("search", pattern=r"State\.VOID", path="depot"),
        read("depot/common.py"),
        together(
            edit(module, "State, dollars", "State, dollars, month_of"),
            edit(module, "def to_csv(", f"{_text('code', kind)}\n\ndef to_csv("),
        ),
        run_tests(tests),
        edit(module, loop, f"{loop}        if entry.state is State.VOID:\n            continue\n"),
        run_tests(),
        tool("shell", command="git diff"),
        built(f"feat: total {kind}s by month", f"`monthly_totals` adds up a period's {kind}s, without void ones."),
    ]


def _task(number: int, kind: str) -> dict[str, object]:
    return {
        "number": number,
        "title": f"Total {kind}s by month",
        "description": f"Add `monthly_totals(book, period)` to `depot/{kind}s.py`, on `within` and `month_of`.",
        "requirements": [f"R{number}"],
        "files": paths(kind),
        "blocked_by": [] if kind in WAVES[0] else [1, 2, 3],
        "weight": "medium",
    }


def script() -> dict[str, list[Turn]]:
    spec = {
        "title": "Total every book by month",
        "kind": "feature",
        "summary": "Each of the six books gets a total for every month of a period, without its void entries.",
        "requirements": requirements(
            *(
                f"WHEN given a period, the book SHALL total its {kind}s by month, but no void one."
                for kind in KINDS.values()
            )
        ),
        "seams": [f"`depot.{kind}s.monthly_totals(book, period) -> dict[str, int]`" for kind in KINDS.values()],
        "decisions": ["A month is written as `2024-03`.", "A month with no entry is left out."],
        "out_of_scope": ["Totals across books", "Other currencies"],
    }
    cases = [
        case(number, sort, f"R{number}", text)
        for number, kind in KINDS.items()
        for sort, text in (
            ("Happy Path", f"The {kind}s of March and May are totalled apart, and February's are not counted."),
            ("Edge Case", f"A book with no {kind} has no totals."),
            ("Edge Case", f"A void {kind} is not counted."),
        )
    ]
    plan = answer(approach="One function in each book's module.", tasks=[_task(*each) for each in KINDS.items()])
    return {
        "*/context_picker/*": [picks("depot/common.py", *paths("order"), "tests/conftest.py")],
        "*/spec_writer/*": [answer(**spec)],
        "*/planner/*": [plan],
        "*/critic_*/*": [answer(flags=[])],
        "*/test_planner/*": [answer(cases=cases)],
        **{f"*/task_{number}/tester/1": tester(number) for number in KINDS},
        **{f"*/task_{number}/builder/1": builder(number) for number in KINDS},
        "*/simplifier/*": [answer(summary="Nothing needed it.")],
        "*/spec_checker/*": [answer(notes=[])],
        "*/reviewer_*/*": [answer(findings=[])],
    }


async def add_depot(testbed: Testbed, request_seconds: float = REQUEST_SECONDS) -> RepositoryRecord:
    testbed.model.script |= script()
    testbed.model.latency = request_seconds
    first = {path: text for path, text in FILES.items() if path != "README.md"}
    depot = await testbed.github.add_repository(REPOSITORY, first, message="feat: keep six books")
    # A second commit, since with one there is no history to review.
    await (await testbed.maintainer(REPOSITORY)).commit_file(
        "main", "README.md", FILES["README.md"], "docs: introduce it"
    )
    return depot


async def play(testbed: Testbed, depot: RepositoryRecord) -> float:
    """A new issue, at the default rigor `full`. Returns the seconds from its label to the ready pull request."""
    return await testbed.work_on(testbed.new_issue(depot, *ISSUE))
