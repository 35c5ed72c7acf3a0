"""Reads the Test Anything Protocol. A test is known by its description, since its number changes with the others."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from stages.toolkit.project.results import TestStatus
from stages.toolkit.project.runners.runner import ReportError, RunnerReport, SuiteRun, uncoloured

POINT = re.compile(r"(?P<failed>not )?ok(?: +\d+(?!\S))?(?: +-(?!\S))?(?: +(?P<text>.*))?")
PLAN = re.compile(r"1\.\.(\d{1,9})(?: *#.*)?")
DIRECTIVE = re.compile(r"(?i)(?:^| )(?<!\\)# *(?:(?P<skip>skip|todo)|time=).*")
INDENT = 4
MAX_DEPTH = 20
UNNAMED = "(unnamed)"


@dataclass
class TapPoint:
    """One `ok` or `not ok` line."""

    name: str
    status: TestStatus
    heading: str  # The last comment above it.
    children: list["TapPoint"]
    details: list[str] = field(default_factory=list)

    @property
    def is_subtest(self) -> bool:
        return bool(self.children) or self.heading == f"Subtest: {self.name}"

    @property
    def failures(self) -> list[str]:
        if self.status != "failed":
            return []
        return [*(line for child in self.children for line in child.failures), self.name, *self.details]


@dataclass
class Tap:
    points: list[TapPoint]
    planned: int | None

    @property
    def is_whole(self) -> bool:
        return self.planned == len(self.points)

    def add_to(self, report: RunnerReport, path: str | None) -> None:
        for name, points in self._tests():
            statuses = {point.status for point in points}
            order: tuple[TestStatus, ...] = ("failed", "passed", "skipped")
            status = next(status for status in order if status in statuses)
            report.test(path, name, status, "\n".join(line for point in points for line in point.failures))

    def _tests(self) -> Iterator[tuple[str, list[TapPoint]]]:
        """Where a comment heads the first point, as in tape's output, comments name the tests and points are checks."""
        first = self.points[0].heading if self.points else ""
        if first and not any(point.is_subtest for point in self.points):
            by_heading: dict[str, list[TapPoint]] = {}
            for point in self.points:
                by_heading.setdefault(point.heading, []).append(point)
            yield from by_heading.items()
        else:
            for point in self.points:
                yield from _with_subtests(point, point.name)


def _with_subtests(point: TapPoint, name: str) -> Iterator[tuple[str, list[TapPoint]]]:
    yield name, [point]
    for child in point.children:
        if child.is_subtest:
            yield from _with_subtests(child, f"{name} > {child.name}")


def parse_tap(text: str) -> Tap | None:
    """Returns None if the text is not TAP. Lines of other output may stand anywhere in it."""
    levels: list[list[TapPoint]] = [[] for _ in range(MAX_DEPTH + 1)]
    headings = [""] * MAX_DEPTH
    planned: int | None = None
    last: TapPoint | None = None
    yaml_end: str | None = None
    has_version = False
    for line in uncoloured(text).removeprefix("\ufeff").splitlines():
        content = line.strip()
        depth, uneven = divmod(len(line) - len(line.lstrip(" ")), INDENT)
        if yaml_end is not None and last:
            if line.rstrip() == yaml_end:
                yaml_end = None
            else:
                last.details.append(content)
        elif content == "---" and last and line.startswith(" "):
            yaml_end = line.rstrip().replace("---", "...")
        elif uneven or depth >= MAX_DEPTH:
            continue
        elif match := POINT.fullmatch(content):
            last = _point(match, headings[depth], levels[depth + 1])
            levels[depth].append(last)
            levels[depth + 1] = []
        elif content.startswith("#"):
            headings[depth] = _unescaped(content.lstrip("# "))
            if last:
                last.details.append(headings[depth])
        elif depth == 0 and (plan := PLAN.fullmatch(content)):
            planned = (planned or 0) + int(plan[1])  # A script may run several programs, each with a plan.
        elif content.startswith("TAP version"):
            has_version = True
    return Tap(levels[0], planned) if has_version or (planned is not None and levels[0]) else None


def _point(match: re.Match[str], heading: str, children: list[TapPoint]) -> TapPoint:
    text = match["text"] or ""
    directive = DIRECTIVE.search(text)
    status: TestStatus = "failed" if match["failed"] else "passed"
    if directive and directive["skip"]:
        status = "skipped"
    name = text[: directive.start()] if directive else text
    return TapPoint(_unescaped(name.strip()) or UNNAMED, status, heading, children)


def _unescaped(text: str) -> str:
    return re.sub(r"\\([#\\])", r"\1", text)


def read_printed_tap(job: SuiteRun) -> RunnerReport | None:
    """The results in what the last command printed, or None if that is not TAP."""
    tap = parse_tap(job.finished[-1].output)
    if tap is None:
        return None
    report = RunnerReport()
    tap.add_to(report, None)
    if not tap.is_whole:
        raise ReportError("bad_report", f"printed fewer or more results than it planned. {job.last_words()}", report)
    return report
