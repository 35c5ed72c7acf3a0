"""Reads what the programs in reporters/ write: one JSON event a line, so a stopped run still has results."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from stages.toolkit.base import files
from stages.toolkit.project.results import TestStatus
from stages.toolkit.project.runners.runner import ReportError, RunnerReport, SuiteRun

UNFINISHED = "The run ended while this test was running."


class RunnerEvent(BaseModel):
    event: Literal["begin", "start", "test", "load_error", "foreign", "lines", "end"]
    path: str | None = None
    name: str = ""
    status: TestStatus = "error"
    message: str = ""
    cause: str | None = None
    covered: list[int] = []
    executable: list[int] = []


def write_settings(job: SuiteRun, file: Path, events: str, **more: object) -> None:
    settings = {
        "root": str(job.worktree.path),
        "events": str(job.file(events)),
        "coverage": job.coverage,
        "only": job.selection.files if job.selection else None,
        **more,
    }
    files.remove(file)  # An earlier command may have left a link there.
    file.write_text(json.dumps(settings, default=sorted))


def read_events(job: SuiteRun, name: str = "events") -> RunnerReport:
    report = RunnerReport()
    running: set[tuple[str | None, str]] = set()
    kinds = []
    for line in job.read(job.file(name)).splitlines():
        try:
            event = RunnerEvent.model_validate(json.loads(line))
        except (ValueError, RecursionError):
            kinds.append("begin")  # Cut off, so the report is short of an end.
            break
        kinds.append(event.event)
        _apply(event, job.path_of(event.path), report, running)
    for path, test in sorted(running, key=str):
        report.test(path, test, "error", UNFINISHED)
    if not kinds or kinds.count("begin") != kinds.count("end"):
        said = job.last_words()
        raise ReportError("bad_report", f"ended before its tests did. {said}Look for a crash or an early exit.", report)
    return report


def _apply(event: RunnerEvent, path: str | None, report: RunnerReport, running: set[tuple[str | None, str]]) -> None:
    match event.event:
        case "start":
            running.add((path, event.name))
        case "test":
            running.discard((path, event.name))
            report.test(path, event.name, event.status, event.message)
        case "load_error":
            report.load_error(path or event.name, event.message, event.cause)
        case "foreign":
            report.foreign += filter(None, [path])
        case "lines":
            report.cover(path, event.covered, event.executable)
