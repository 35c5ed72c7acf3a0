"""Hears every JavaScript test runner that a command starts, through the programs in reporters/javascript/."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TypeVar

from pydantic import BaseModel

from stages.toolkit.base import files
from stages.toolkit.project.languages.javascript.tools import TOOLS
from stages.toolkit.project.results import EXIT_STATUS, RED
from stages.toolkit.project.runners.events import UNFINISHED, read_events, write_settings
from stages.toolkit.project.runners.runner import REPORTERS, Listener, ReportError, RunnerReport, SuiteRun
from stages.toolkit.project.runners.tap import parse_tap

PROGRAMS = REPORTERS / "javascript"
EVENTS, FAILED_PROGRAMS, SCRIPTS = "javascript-events", "javascript-failures", "javascript-scripts"

Record = TypeVar("Record", bound=BaseModel)


class FailedProgram(BaseModel):
    """A program of the test script that exited with an error."""

    name: str
    code: int
    is_runner: bool


class ScriptRun(BaseModel):
    """A test file that was run as a program."""

    path: str
    output: str
    crash: str
    code: int


def listen(job: SuiteRun, is_package_script: bool = False) -> Listener:
    """With `is_package_script`, no program that the command starts can stop the next: see keep_going.cjs."""
    writes_its_own_report = job.report_glob or "ARCUS_REPORT" in job.command.script
    if writes_its_own_report or not (is_package_script or job.base_layout.folders_with("package.json")):
        return Listener({}, lambda: None)
    write_settings(
        job,
        job.file("javascript-settings"),
        EVENTS,
        failedPrograms=str(job.file(FAILED_PROGRAMS)),
        scripts=str(job.file(SCRIPTS)),
        cache=str(job.worktree.build),
        checks=[tool.program.split()[0] for tool in TOOLS],
        isPackageScript=is_package_script,
    )
    preload = f"--require {json.dumps(str(PROGRAMS / 'listen.cjs'), ensure_ascii=False)}"
    env = {
        "ARCUS_JAVASCRIPT": str(job.file("javascript-settings")),
        "NODE_OPTIONS": f"{preload} {job.worktree.env.get('NODE_OPTIONS', '')}".strip(),
        "npm_config_offline": "true",  # Else `npx` waits a minute for a registry that it cannot reach.
    }
    return Listener(env, lambda: read(job), [PROGRAMS / "bin"])


def read(job: SuiteRun) -> RunnerReport | None:
    scripts = list(_records(job, SCRIPTS, ScriptRun))
    failed_programs = list(_records(job, FAILED_PROGRAMS, FailedProgram))
    if failed_programs and job.finished[-1].ok:  # They were made to exit with 0, which no message should repeat.
        job.finished[-1] = replace(job.finished[-1], exit_code=failed_programs[-1].code)
    has_events = files.is_file(job.file(EVENTS))
    if not has_events and not scripts:
        return None
    report = read_events(job, EVENTS) if has_events else RunnerReport()
    for script in scripts:
        _add_script(job, script, report, may_be_a_launcher=has_events)
    if not job.selection:
        _add_failed_programs(job, failed_programs, report)
    return report


def _records(job: SuiteRun, name: str, kind: type[Record]) -> Iterator[Record]:
    for line in job.read(job.file(name)).splitlines() if files.is_file(job.file(name)) else ():
        try:
            yield kind.model_validate(json.loads(line))
        except (ValueError, RecursionError) as error:
            raise ReportError("bad_report", "left a report that is cut off. Look for a crash.") from error


def _add_script(job: SuiteRun, script: ScriptRun, report: RunnerReport, may_be_a_launcher: bool) -> None:
    """A file that prints no TAP is one test, which passes if it exits with 0."""
    path = job.path_of(script.path)
    own = RunnerReport()
    if tap := parse_tap(script.output):
        tap.add_to(own, path)
    name = PurePosixPath(script.path).name
    did_not_load = script.crash and not script.crash.startswith("AssertionError")
    if did_not_load and not any(test.status == "passed" for test in own.tests):
        report.load_error(path or name, script.crash)
        return
    report.add(own)
    message = script.crash or script.output[-2000:]
    if tap is None:
        if script.code or not may_be_a_launcher:
            report.test(path, name, "failed" if script.code else "passed", message if script.code else "")
    elif not tap.is_whole:
        report.test(path, name, "error", f"{UNFINISHED}\n{message}")
    elif script.code and not any(test.status in RED for test in own.tests):
        report.test(path, name, "error", f"No test failed, but the file exited with {script.code}.\n{message}")


def _add_failed_programs(job: SuiteRun, programs: list[FailedProgram], report: RunnerReport) -> None:
    """Each is the base's fault or the change's, like any failing test. A runner's is news only if no test failed."""
    is_explained = bool(report.load_errors) or any(test.status in RED for test in report.tests)
    for program in programs:
        if not (program.is_runner and is_explained):
            message = f"`{program.name}` exited with {program.code}.\n{job.finished[-1].output[-2000:]}"
            report.test(None, f"{program.name} {EXIT_STATUS}", "error", message)
