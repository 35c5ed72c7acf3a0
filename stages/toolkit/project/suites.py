"""Runs a project's suites in one worktree, and merges what their runners report."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count

from stages.toolkit.config.schema import CONFIG_PATH, RepoConfig
from stages.toolkit.project.commands import Commands
from stages.toolkit.project.discovery.suite import Suite
from stages.toolkit.project.languages.registry import owner
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.results import EXIT_STATUS, Fault, SuiteResult, TestResult
from stages.toolkit.project.runners import entry_point
from stages.toolkit.project.runners.runner import ReportError, RunnerReport, SuiteRun, uncoloured
from stages.toolkit.project.selection import Selection
from stages.toolkit.project.shell import ShellCommand, is_within
from stages.toolkit.sandbox.worktree import Worktree

SOCKET_DENIED = re.compile(
    r"(listen|connect|bind) (EPERM|EACCES)|socket: (operation not permitted|permission denied)"
    r"|(?s:socket.{0,2000}?)PermissionError: \[Errno (1|13)\] [\w ]+$"
    r"|(bind|connect|[Ll]istener).{0,300}PermissionDenied",
    re.MULTILINE,
)
NEEDS_LOOPBACK = (
    "The tests need a loopback network, which the nono sandbox cannot give. Install bubblewrap on the machine that "
    "runs Arcus and allow it user namespaces: see docs/sandbox.md."
)
NOT_CONFIGURED = f"Arcus found no test command. Set `test` under [commands] in {CONFIG_PATH}."


async def run_suites(
    worktree: Worktree,
    layout: Layout,
    base_layout: Layout,
    commands: Commands,
    config: RepoConfig,
    only: Sequence[str],
    coverage: bool,
    allowance: Callable[[], float],
) -> SuiteResult:
    selection = Selection.parse(only, layout.oids) if only else None
    started = time.monotonic()
    merged = RunnerReport()
    outputs = []
    fault: tuple[Fault, str] | None = None
    prepared: set[ShellCommand] = set()
    waiting, numbers = list(commands.suites), count()
    while waiting:
        suite, number = waiting.pop(0), next(numbers)
        share = _selection_for(selection, suite, commands)
        if share and not share.files:
            continue
        job = SuiteRun(
            suite.command, worktree, layout, share, coverage, number, config.verify.report, allowance, base_layout
        )
        await _prepare(suite, job, prepared)
        report, problem = await _run(suite, job)
        if problem and problem[0] == "no_report" and suite.fallback:
            outputs.append(f"`{suite.command.from_root}` started no tests, so Arcus calls the test runner itself.")
            waiting[:0] = suite.fallback
            continue
        merged.add(report)
        outputs += [finished.output for finished in job.finished]
        fault = fault or problem
        if problem and problem[0] == "time":
            break
    if selection:
        _keep_selected(merged, selection)
    said = [test.message for test in merged.tests if test.status != "skipped"] + [e.message for e in merged.load_errors]
    if not worktree.host.sandbox.isolates and any(map(SOCKET_DENIED.search, said)):
        fault = ("needs_loopback", NEEDS_LOOPBACK)
    return SuiteResult(
        tests=merged.tests,
        load_errors=merged.load_errors,
        seconds=time.monotonic() - started,
        output=uncoloured("\n".join(outputs)),
        fault=fault[0] if fault else None,
        fault_message=fault[1] if fault else "",
        coverage=merged.coverage() if coverage else None,
    )


async def _prepare(suite: Suite, job: SuiteRun, prepared: set[ShellCommand]) -> None:
    """Run the steps that come before a suite, each once. If one fails, the tests show what is missing."""
    if job.worktree.services:
        job.preparation = suite.before
        return
    for command in suite.before:
        if command not in prepared:
            await job.run(command, services=False)
            prepared.add(command)


def _keep_selected(report: RunnerReport, selection: Selection) -> None:
    """Another file's load error stays only if it may be why a selected file has nothing to show."""
    report.tests = list(filter(selection.holds, report.tests))
    heard_of = {*(test.path for test in report.tests), *(error.path for error in report.load_errors)}
    if heard_of >= set(selection.files):
        report.load_errors = [error for error in report.load_errors if error.path in selection.files]


def _selection_for(selection: Selection | None, suite: Suite, commands: Commands) -> Selection | None:
    """The part of the selection that is this suite's, or None if it must run whole."""
    if (
        selection is None
        or suite.runner is entry_point.RUNNER
        or selection.loose  # A test with no file in the tree, such as one that is compiled first, may be in any suite.
    ):
        return None
    ecosystem, folder = suite.runner.ecosystem, suite.command.folder
    package = owner(commands.packages, ecosystem, folder)
    files = {
        path: names
        for path, names in selection.files.items()
        if is_within(path, folder) and suite.runner.reads(path) and owner(commands.packages, ecosystem, path) == package
    }
    return replace(selection, files=files)


async def _run(suite: Suite, job: SuiteRun) -> tuple[RunnerReport, tuple[Fault, str] | None]:
    script = suite.command.from_root
    problem: tuple[Fault, str] | None = None
    try:
        report = await suite.runner.run(job)
    except ReportError as error:
        report, problem = error.partial, (error.fault, f"`{script}` {error}")
    last = job.finished[-1] if job.finished else None
    if last and last.limit_hit:
        return report, _limit(script, job, last.limit_hit, last.seconds)
    if report.foreign:
        cause = f"`{script}` ran an installed copy of {report.foreign[0]} instead of the file in the tree."
        return report, ("foreign_code", f"{cause} Make `setup` install the project as editable (`pip install -e .`).")
    nothing_failed = (
        report.tests and not report.load_errors and all(t.status in ("passed", "skipped") for t in report.tests)
    )
    if last and last.exit_code and nothing_failed and not problem and not job.selection:
        # An unhandled error between tests, say. It is the base's fault or the change's, like any other failure.
        name = f"{script} {EXIT_STATUS}"
        message = f"No test failed, but the command exited with {last.exit_code}.\n{last.output[-2000:]}"
        report.tests.append(TestResult(id=name, name=name, status="error", message=message))
    return report, problem


def _limit(script: str, job: SuiteRun, limit: str, seconds: float) -> tuple[Fault, str]:
    limits = job.worktree.host.limits
    if limit == "disk":  # It may be no fault of the code's, so it never counts as a failing test.
        return "no_report", f"`{script}` was stopped, as the disk is nearly full. Free some space."
    if limit == "memory":
        cause = f"used over {limits.memory_bytes >> 20} MB or {limits.processes} processes"
        return "memory", f"`{script}` {cause} and was stopped. Look for something that grows without end."
    cause = f"was still running after {seconds:.0f} s"
    if limit == "output":
        cause = f"printed over {limits.output_bytes >> 20} MB"
    return "time", f"`{script}` {cause} and was stopped. Look for an endless loop, or a wait that never ends."
