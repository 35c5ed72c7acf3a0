"""Reads the JUnit XML that a command writes: to `$ARCUS_REPORT`, to `[verify] report`, or anywhere in the tree."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, parse

from junitparser import Error, Failure, Skipped, TestCase
from pathspec import GitIgnoreSpec

from stages.toolkit.base import files
from stages.toolkit.git.process import in_thread
from stages.toolkit.project.results import TestStatus
from stages.toolkit.project.runners.runner import ReportError, RunnerReport, SuiteRun
from stages.toolkit.sandbox.installation import DEPENDENCY_FOLDERS

STATUSES: list[tuple[type, TestStatus]] = [(Failure, "failed"), (Error, "error"), (Skipped, "skipped")]
WHERE = "Make it write JUnit XML to $ARCUS_REPORT, or set `report` under [verify] to where it writes."


async def possible_reports(job: SuiteRun) -> dict[Path, int]:
    """The files in the tree that might be reports, each with the time of its last change."""
    return await in_thread(lambda: dict(_candidates(job)))


async def new_reports(job: SuiteRun, before: dict[Path, int]) -> list[bytes]:
    """The reports that the command wrote. One that was there `before` it is no evidence."""
    fresh = [path for path, changed in (await possible_reports(job)).items() if before.get(path) != changed]
    found = [job.file("report.xml")] if files.is_file(job.file("report.xml")) else fresh
    return [content for content in map(job.read, found) if job.report_glob or _is_report(content, job, found)]


def _is_report(content: bytes, job: SuiteRun, found: list[Path]) -> bool:
    return found == [job.file("report.xml")] or b"<testsuite" in content[:4096]


def _candidates(job: SuiteRun) -> Iterator[tuple[Path, int]]:
    wanted = GitIgnoreSpec.from_lines([(job.report_glob or "*.xml").removeprefix("./")])
    for folder, folders, names in os.walk(job.worktree.path):
        folders[:] = sorted(set(folders) - set(DEPENDENCY_FOLDERS))
        for path in (Path(folder, name) for name in sorted(names)):
            if wanted.match_file(path.relative_to(job.worktree.path)) and files.is_file(path):
                yield path, path.stat().st_ctime_ns


def parse_xml(content: bytes) -> Element:
    try:
        root = parse(io.BytesIO(content)).getroot()
    except (ParseError, LookupError, ValueError) as error:
        raise ReportError("bad_report", f"wrote a report that is not whole XML ({error}). {WHERE}") from error
    if root.tag not in ("testsuite", "testsuites"):
        raise ReportError("bad_report", f"wrote <{root.tag}> where a report has <testsuite>. {WHERE}")
    return root


def read_junit(job: SuiteRun, content: bytes, report: RunnerReport) -> None:
    """Counts elements, and never the totals in a header."""
    for suite in parse_xml(content).iter():
        for element in suite.findall("testcase"):
            _add(job, suite, element, report)


def _add(job: SuiteRun, suite: Element, element: Element, report: RunnerReport) -> None:
    case = TestCase.fromelem(element)  # type: ignore[no-untyped-call]
    group = element.get("classname") or suite.get("name") or ""
    path = job.path_of(element.get("file") or suite.get("file")) or job.path_of(group) or job.class_file(group)
    name = element.get("name", "")
    if group and not job.path_of(group):
        name = f"{group.rpartition('.')[2] if path else group}::{name}"
    status = next((status for kind, status in STATUSES if any(isinstance(r, kind) for r in case.result)), None)
    message = "\n".join(text for result in case.result for text in (result.message, result.text) if text)
    report.test(path, name, status or "passed", message)
