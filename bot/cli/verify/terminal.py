"""The report and the progress line, for a person at a terminal."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from difflib import SequenceMatcher
from threading import Event, Thread

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from bot.cli.verify.wording import conclusion, consent_flags, outcome, printable, standing
from stages.toolkit.verify import run_all
from stages.toolkit.verify.report import VerifyReport
from stages.toolkit.verify.result import FloorResult, Problem, Verdict

MAX_PROBLEMS = 20  # for each check
MAX_PROOFS = 10
MAX_LINES = 24  # for each problem
SECONDS_BETWEEN_LOG_LINES = 15
_MARKS = {
    Verdict.PASS: ("pass", "green"),
    Verdict.REFUSE: ("refuse", "bold red"),
    Verdict.ESCALATE: ("escalate", "bold yellow"),
    Verdict.SKIPPED: ("skipped", "dim"),
    Verdict.NOT_RUN: ("not run", "yellow"),
}


@contextmanager
def progress(console: Console) -> Iterator[run_all.Progress]:
    """A spinner on a terminal. In a log, a line now and then."""
    columns = (SpinnerColumn(), TextColumn("{task.description}"), TimeElapsedColumn())
    spinner = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = spinner.add_task("Reading the checkout")
    finished, started = Event(), time.monotonic()

    def log() -> None:
        while not console.is_terminal and not finished.wait(SECONDS_BETWEEN_LOG_LINES):
            console.print(f"{spinner.tasks[0].description} ({time.monotonic() - started:.0f} s)", highlight=False)

    def update(running: Sequence[str]) -> None:
        spinner.update(task, description=f"Running {', '.join(running)}")

    Thread(target=log, daemon=True).start()
    try:
        with spinner if console.is_terminal else nullcontext():
            yield update
    finally:
        finished.set()


def show(console: Console, heading: str, report: VerifyReport) -> None:
    for line in _lines(heading, report):
        line.plain = printable(line.plain).encode(console.encoding, errors="replace").decode(console.encoding)
        console.print(line, soft_wrap=True)


def _lines(heading: str, report: VerifyReport) -> Iterator[Text]:
    if heading:
        yield Text(f"{heading}\n", "bold")
        for result in report.results:
            word, style = _MARKS[result.verdict]
            yield Text.assemble((f"  {word:<9}", style), f"{result.floor:<11}", (outcome(result), "dim"))
    for result in {result.problems: result for result in report.results}.values():  # A failed set-up is told once.
        yield from _problems(result)
    if report.proofs:
        yield Text("\nFailed on the base, and pass now:", "bold")
    for proof in report.proofs[:MAX_PROOFS]:
        yield Text.assemble(f"  {proof.test} ", (f"({proof.kind})", "dim"))
    yield from _more(len(report.proofs) - MAX_PROOFS)
    yield Text(f"\n{conclusion(report)}", _MARKS[report.verdict][1])
    if flags := consent_flags(report):
        yield Text(f"If the changed expectations are meant, run it again with: {flags}")


def _problems(result: FloorResult) -> Iterator[Text]:
    for problem in sorted(result.problems, key=lambda problem: not problem.blocking)[:MAX_PROBLEMS]:
        style = _MARKS[result.verdict][1] if problem.blocking else "yellow"
        yield Text.assemble((f"\n{result.floor}, {standing(result, problem)}: ", style), str(problem))
        lines = list(_before_and_after(problem))
        yield from lines[:MAX_LINES]
        yield from _more(len(lines) - MAX_LINES)
    yield from _more(len(result.problems) - MAX_PROBLEMS)


def _before_and_after(problem: Problem) -> Iterator[Text]:
    before, after = (problem.before or "").splitlines(), (problem.after or "").splitlines()
    if not before:
        yield from (Text(f"    {line}", "dim") for line in after)
        return
    for group in list(SequenceMatcher(None, before, after).get_grouped_opcodes(3)) or [[("equal", 0, 3, 0, 3)]]:
        for tag, old_start, old_end, new_start, new_end in group:
            if tag == "equal":
                yield from (Text(f"    {line}", "dim") for line in before[old_start:old_end])
            else:
                yield from (Text(f"  - {line}", "red") for line in before[old_start:old_end])
                yield from (Text(f"  + {line}", "green") for line in after[new_start:new_end])


def _more(count: int) -> Iterator[Text]:
    if count > 0:
        yield Text(f"    and {count} more: --json has them all", "dim")
