"""Judges a change by the repository's own format, lint, types, build and smoke commands."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from stages.toolkit.base.excerpts import cut_middle
from stages.toolkit.project.checks.check import LINTERS, Check
from stages.toolkit.project.checks.output import Diagnostic, read_diagnostics, read_sarif, why_it_failed
from stages.toolkit.project.checks.run import WOULD_EDIT, CheckRun
from stages.toolkit.project.languages.tools import CheckName
from stages.toolkit.project.project import Project
from stages.toolkit.verify.change import Change
from stages.toolkit.verify.new_errors import new_diagnostics, new_error_lines, on_added_lines
from stages.toolkit.verify.result import FloorResult, Problem, Verdict

CHECKS: tuple[CheckName, ...] = ("format", "lint", "types", "build", "smoke")
MAX_PROBLEMS = 50  # for each command
SETTINGS_FILE = re.compile(r"(^|/)\.[^/]+$|\.(toml|cfg|ini)$|config\.\w+$")
OUTPUT_WAS_CUT = re.compile(r"(?m)^\[\d+ bytes left out\]$")


@dataclass(frozen=True)
class _Judgement:
    """What one command says of the change."""

    problems: list[Problem] = field(default_factory=list)
    not_run: str = ""  # the cause
    fails_on_base: bool = False


async def run_checks(project: Project, kind: CheckName, change: Change, enforce_linters: bool) -> FloorResult:
    """With `enforce_linters`, a linter or formatter that CI enforces refuses a new error. Otherwise it warns."""
    checks = [check for check in project.checks.all if check.kind == kind]
    if not checks:
        return FloorResult(floor=kind, verdict=Verdict.SKIPPED, summary="not configured")
    judged = []
    for check in checks:
        run = await project.checks.run(check, change.head, _files_for(check, change))
        if run.finished.limit_hit and kind not in LINTERS:
            return FloorResult.escalate(kind, f"The {kind} command {run.finished.ending}. Run it by hand to see why.")
        blocking = kind not in LINTERS or (enforce_linters and check.enforced)
        judged.append((check, await _judge(project, check, run, change, blocking)))
    return _result(kind, judged)


async def lint_new_tests(project: Project, change: Change) -> FloorResult:
    """For tests whose code is not written yet, which only a linter that follows no import can judge."""
    judged = []
    for check in project.checks.all:
        if check.kind in LINTERS and check.enforced and check.is_per_file:
            run = await project.checks.run(check, change.head, _files_for(check, change))
            judged.append((check, await _judge(project, check, run, change, blocking=True)))
    return _result("lint", judged)


def _files_for(check: Check, change: Change) -> list[str] | None:
    """The changed files, where no other can have a new error. None stands for all."""
    if not check.is_per_file or any(SETTINGS_FILE.search(version.path) for version in (*change.old, *change.new)):
        return None
    return [version.path for version in change.new] or None


async def _judge(project: Project, check: Check, run: CheckRun, change: Change, blocking: bool) -> _Judgement:
    """`run` is the check on the change. The base is run only if that failed."""
    if run.finished.limit_hit:
        return _Judgement(not_run=run.cannot_run)
    now = _diagnostics(check, run, change.head_paths)
    if run.finished.ok:
        return _Judgement(_problems(check, _warnings(check, run, now, change), blocking=False))
    # Such as a hook that checks a lock file, which asks the registry only once the dependencies differ.
    if check.kind in LINTERS and not check.tool and not any(each.line for each in now) and run.network_error:
        return _Judgement(not_run=f"it needs a network, and checks have none. {run.network_error}")
    return _against_the_base(check, run, await project.checks.run(check, change.base), now, change, blocking)


def _against_the_base(
    check: Check, run: CheckRun, base_run: CheckRun, now: list[Diagnostic], change: Change, blocking: bool
) -> _Judgement:
    output, base_output = run.finished.output, base_run.finished.output
    if run.cannot_run and base_run.cannot_run:
        return _Judgement(not_run=run.cannot_run)
    if run.cannot_run:
        return _Judgement([_whole_output(f"{check.label} fails", output, blocking)])

    if base_run.cannot_run or OUTPUT_WAS_CUT.search(base_output + output):
        new = on_added_lines(now, change)
    else:
        new = new_diagnostics(_diagnostics(check, base_run, change.base_paths), now, change)
    if errors := [each for each in new if not each.is_advice]:
        return _Judgement(_problems(check, errors, blocking))
    if base_run.finished.ok:  # With `--max-warnings 0` and the like, a new warning is what fails it.
        return _Judgement(_problems(check, new, blocking) or [_whole_output(f"{check.label} fails", output, blocking)])

    # A message that only mentions a file, such as a complaint about the settings, shows no work done.
    has_read_the_code = any(each.line or check.kind == "format" or each.text == WOULD_EDIT for each in now)
    if not has_read_the_code and (lines := new_error_lines(base_output, output)):
        return _Judgement([_whole_output(f"{check.label} has new errors", lines, blocking)])
    # A tool that lists old errors has read the new code too. A build that stops at one may not have.
    if has_read_the_code and check.kind not in ("build", "smoke"):
        return _Judgement(fails_on_base=True)
    return _Judgement(not_run=f"it fails on the base too. {why_it_failed(output)}".strip())


def _diagnostics(check: Check, run: CheckRun, paths: Sequence[str]) -> list[Diagnostic]:
    output, known = run.finished.output, set(paths)
    found = read_sarif(output, known)
    if found is None:
        found = read_diagnostics(output, known, check.command.folder)
    edits = [each for each in found if each.text == WOULD_EDIT]
    return edits if edits and check.kind == "format" else found  # A formatter may list every file that it reads.


def _warnings(check: Check, run: CheckRun, found: list[Diagnostic], change: Change) -> list[Diagnostic]:
    """What a linter says of the change although it passes. Other commands name files as they go."""
    if check.kind not in LINTERS:
        return []
    if read_sarif(run.finished.output, ()) is not None:
        changed = {version.path for version in change.new}
        return [each for each in found if each.path in changed]
    return on_added_lines(found, change)


def _problems(check: Check, diagnostics: Sequence[Diagnostic], blocking: bool) -> list[Problem]:
    prefix = f"{check.label}: " if check.tool or check.hook else ""
    return [
        Problem(
            message=prefix + each.text, path=each.path, line=each.line, after=each.context or None, blocking=blocking
        )
        for each in diagnostics[:MAX_PROBLEMS]
    ]


def _whole_output(headline: str, output: str, blocking: bool) -> Problem:
    """In the message, since that is all that an agent is sent back with."""
    return Problem(message=f"{headline}\n{cut_middle(output.strip())}".strip(), blocking=blocking)


def _result(kind: CheckName, judged: list[tuple[Check, _Judgement]]) -> FloorResult:
    problems = [problem for _, judgement in judged for problem in judgement.problems]
    ran, not_run = [], []
    for check, judgement in judged:
        if judgement.not_run:
            not_run.append(f"{check.label} was not run: {judgement.not_run.rstrip('.')}.")
        elif judgement.fails_on_base:
            ran.append(f"{check.label} (no new error, but it fails on the base too)")
        else:
            ran.append(check.label)
    sentences = list(dict.fromkeys(not_run))
    if ran:
        sentences.append(f"Ran {', '.join(dict.fromkeys(ran))}.")
    result = FloorResult.of(kind, problems, " ".join(sentences))
    if not_run and result.verdict is Verdict.PASS:
        return result.model_copy(update={"verdict": Verdict.NOT_RUN})
    return result


def warnings_for_reviewers(results: Sequence[FloorResult]) -> str:
    warnings = [(result.floor, problem) for result in results if result.floor in LINTERS for problem in result.problems]
    return "\n".join(f"{floor}: {problem}\n{problem.after or ''}".strip() for floor, problem in warnings)
