"""Annotations and a job summary, when running in GitHub Actions."""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import TextIO

from bot.cli.verify.wording import conclusion, consent_flags, outcome, printable, standing
from stages.toolkit.verify.report import VerifyReport
from stages.toolkit.verify.result import FloorResult, Problem

MAX_ANNOTATIONS = 20  # GitHub shows ten of each level for a step.
MAX_SUMMARY_BYTES = 900_000  # It drops a summary of over 1 MiB.


@contextmanager
def only_text(environ: Mapping[str, str], log: TextIO) -> Iterator[bool]:
    """The runner is told to take no line that the caller prints for a command. Gives whether there is a runner."""
    if environ.get("GITHUB_ACTIONS") != "true":
        yield False
        return
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", file=log, flush=True)
    yield True
    print(f"::{token}::", file=log)


@contextmanager
def reporting(report: VerifyReport, environ: Mapping[str, str], log: TextIO) -> Iterator[None]:
    """Around the caller's printing of the report."""
    with only_text(environ, log) as in_actions:
        yield
    if not in_actions:
        return
    for result, problem in _findings(report)[:MAX_ANNOTATIONS]:
        print(_annotation(result, problem), file=log)
    if path := environ.get("GITHUB_STEP_SUMMARY"):
        with Path(path).open("a", encoding="utf-8") as summary:
            summary.write(_summary(report))


def _findings(report: VerifyReport) -> list[tuple[FloorResult, Problem]]:
    found = [(result, problem) for result in report.results for problem in result.problems]
    return sorted(found, key=lambda pair: (not pair[1].blocking, not pair[1].needs_consent))


def _annotation(result: FloorResult, problem: Problem) -> str:
    level = "error" if problem.blocking else "warning" if problem.needs_consent else "notice"
    fields = {"file": problem.path, "line": problem.line, "title": f"Arcus {result.floor}: {standing(result, problem)}"}
    properties = ",".join(
        f"{name}={_data(str(value)).replace(':', '%3A').replace(',', '%2C')}" for name, value in fields.items() if value
    )
    return f"::{level} {properties}::{_data(str(problem))}"


def _data(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A")


def _summary(report: VerifyReport) -> str:
    rows = [(result.floor, result.verdict.value, outcome(result)) for result in report.results]
    blocks = [f"## Arcus: {conclusion(report)}", _table(("Step", "Verdict", ""), rows)]
    if consent_flags(report):
        blocks.append("If the changed expectations are meant, a writer can label the pull request `arcus:allow`.")
    if report.proofs:
        blocks.append(_table(("Passes now", "Failed on the base by"), [(p.test, p.kind) for p in report.proofs[:100]]))
    size = sum(len(block.encode()) for block in blocks)
    for result, problem in _findings(report):
        blocks.append(_details(result, problem))
        if (size := size + len(blocks[-1].encode())) > MAX_SUMMARY_BYTES:
            blocks[-1] = "There are more findings than fit here. `arcus verify --json` lists them all."
            break
    return "\n\n".join(blocks) + "\n"


def _table(heading: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    cells = ["".join(f"<th>{title}</th>" for title in heading)]
    cells += ["".join(f"<td>{_html(cell)}</td>" for cell in row) for row in rows]
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</table>"


def _details(result: FloorResult, problem: Problem) -> str:
    sides = {"Before": problem.before, "After" if problem.before else "": problem.after}
    code = "".join(f"{title}<pre>{_html(text)}</pre>" for title, text in sides.items() if text)
    title = f"<b>{result.floor}, {standing(result, problem)}</b>: <code>{_html(str(problem))}</code>"
    return f"<details{' open' if problem.blocking else ''}><summary>{title}</summary>{code}</details>"


def _html(text: str) -> str:
    """On one line, since a blank one would end the HTML block and let Markdown back in."""
    return escape(printable(text)).replace("\n", "&#10;")
