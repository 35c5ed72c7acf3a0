"""CTest. Each tree is configured and built first, and a test whose program does not build is a load error."""

import json
import posixpath
import re
from dataclasses import replace
from pathlib import Path
from shlex import quote
from xml.etree.ElementTree import Element

from stages.toolkit.config.schema import CONFIG_PATH
from stages.toolkit.project.cache import cache_key
from stages.toolkit.project.languages.c.ecosystem import LISTS, cmake_files
from stages.toolkit.project.languages.c.targets import QUERY, REPLY, SourceFinder, Target, read_targets
from stages.toolkit.project.results import TestResult, TestStatus
from stages.toolkit.project.runners.compile_errors import files_with_errors, report_unbuilt
from stages.toolkit.project.runners.junit import parse_xml
from stages.toolkit.project.runners.runner import ReportError, Runner, RunnerReport, SuiteRun
from stages.toolkit.project.shell import ShellCommand, join, split

ERROR_LINE = re.compile(r"^(?:(?P<path>[^\s:][^:\n]*):\d+(?::\d+)?: (?:fatal )?error: |.*undefined reference).*", re.M)
STATUSES: dict[str, TestStatus] = {"run": "passed", "fail": "failed", "disabled": "skipped"}
KEEP_GOING_IN_PARALLEL = ("MAKEFLAGS=-ks", 'CMAKE_BUILD_PARALLEL_LEVEL="$(getconf _NPROCESSORS_ONLN)"')


def recognises(command: ShellCommand) -> bool:
    """A workflow's `ctest` needs a build that only CI has, so the command from `usual_commands` takes its place."""
    if command.starts_with("ctest"):
        return command.source == CONFIG_PATH
    if not command.starts_with("cmake"):
        return False
    steps = split(command.script)
    return [step.argv[0] for step in steps] == ["cmake", "cmake", "ctest"] and bool(steps[0].values("-B"))


def normalise(command: ShellCommand) -> ShellCommand:
    return command.without(("--stop-on-failure", "--rerun-failed"), ("--output-junit",))


async def run(job: SuiteRun) -> RunnerReport:
    *preparation, ctest = split(job.command.script, job.command.folder)
    report = RunnerReport()
    targets: list[Target] = []
    if preparation:
        configure, make = preparation
        build = _build_folder(job, configure)
        if not await _configure(job, configure, build, report):
            return report
        targets = read_targets(job, build)
        await _build(job, make, build, targets, report)
    if job.finished and job.finished[-1].limit_hit:
        return report

    tests = await _list_tests(job, ctest, targets)
    if job.selection:
        numbers = [str(number) for number, test in enumerate(tests, 1) if job.selection.holds(test)]
        if not numbers:
            return report
        ctest = ctest.plus("--tests-information", ",".join(["0", "0", "0", *numbers]))
    await job.run(ctest.plus("--output-junit", str(job.file("report.xml"))))
    paths = {test.name: test.path for test in tests}
    for case in parse_xml(job.read(job.file("report.xml"))).iter("testcase") if tests else ():
        _add_result(case, paths, report)
    return report


def _build_folder(job: SuiteRun, configure: ShellCommand) -> Path:
    named = configure.values("-B")[0].replace("$ARCUS_CMAKE_BUILD", job.worktree.env.get("ARCUS_CMAKE_BUILD", ""))
    return Path(posixpath.normpath(job.worktree.path / job.command.folder / named))


async def _configure(job: SuiteRun, configure: ShellCommand, build: Path, report: RunnerReport) -> bool:
    """Objects are kept from tree to tree while the CMake files are the same, as CMake's cache outlives an edit."""
    stamp = cache_key({path: job.layout.oids[path] for path in cmake_files(job.layout, job.command.folder)})
    place = quote(str(build))
    prepare = f"mkdir -p {place}/{QUERY} && touch {place}/{stamp} {place}/{QUERY}/codemodel-v2"
    if build.is_relative_to(job.worktree.build):  # One in the tree is new for each run.
        prepare = f"[ -e {place}/{stamp} ] || rm -rf {place}; rm -rf {place}/{REPLY}; {prepare}"
    await job.run(job.command.with_words([prepare]), services=False)
    finished = await job.run(configure, services=False)
    if not finished.ok:
        first_error = finished.output[max(finished.output.find("CMake Error"), 0) :]
        report.load_error(join(job.command.folder, LISTS), first_error)
    return finished.ok


async def _build(job: SuiteRun, make: ShellCommand, build: Path, targets: list[Target], report: RunnerReport) -> None:
    """Links everything again, or a program that no longer compiles would be tested as an earlier tree left it."""
    artifacts = [target.artifact for target in targets if target.artifact.is_relative_to(build)]
    await job.run(job.command.with_words(["rm", "-f"]).plus(*map(str, artifacts)), services=False)
    make = replace(make, env=(*make.env, *KEEP_GOING_IN_PARALLEL))
    finished = await job.run(make, services=False)
    # Some projects leave their tests out of the default target.
    if finished.ok and (left_out := _unbuilt(targets)):
        finished = await job.run(make.plus("--target", *(target.name for target in left_out)), services=False)
    if not finished.ok:
        sources = [path for target in _unbuilt(targets) for path in target.test_sources]
        stopped = sources or files_with_errors(job, finished.output, ERROR_LINE) or [join(job.command.folder, LISTS)]
        report_unbuilt(job, report, stopped, finished.output, ERROR_LINE)


def _unbuilt(targets: list[Target]) -> list[Target]:
    return [target for target in targets if target.test_sources and not target.artifact.exists()]


async def _list_tests(job: SuiteRun, ctest: ShellCommand, targets: list[Target]) -> list[TestResult]:
    """Every test in CTest's order, with no result yet. One with no source of its own belongs to the top CMake file."""
    folder_options = [f"--test-dir {quote(folder)}" for folder in ctest.values("--test-dir") if "$" not in folder]
    listing = ctest if targets else ctest.with_words(["ctest", *folder_options])
    await job.run(listing.plus("--show-only=json-v1"), then=f" >{quote(str(job.file('tests.json')))}", services=False)
    text = job.read(job.file("tests.json")).decode(errors="replace")
    try:
        listed = [(test["name"], test.get("command", [])) for test in json.loads(text[text.index("{") :])["tests"]]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise ReportError("no_report", f"listed no tests. {job.last_words()}It needs CMake 3.21 or later.") from error
    finder, tests = SourceFinder(job, targets), RunnerReport()
    for name, command in listed:
        path = finder.source_of(name, command) or next(filter(None, map(job.path_of, command[:2])), None)
        tests.test(path or job.path_of(LISTS), name, "skipped")
    return tests.tests


def _add_result(case: Element, paths: dict[str, str | None], report: RunnerReport) -> None:
    name, status = case.get("name", ""), STATUSES.get(case.get("status", ""))
    reason = " ".join(each.get("message", "") for each in case if each.tag in ("failure", "skipped"))
    if status is None:
        if reason.startswith("SKIP_"):
            status = "skipped"
        elif report.load_errors:
            return  # Its program did not build, which is reported already.
        else:
            status = "error"
    message = "" if status == "passed" else f"{reason}\n{case.findtext('system-out', '')}".strip()
    report.test(paths.get(name), name, status, message)


RUNNER = Runner("ctest", "cmake", recognises, run, normalise=normalise, takes_a_chain=True)
