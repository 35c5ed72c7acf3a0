"""`go test`, from its JSON events."""

import json
import posixpath
import re
from collections import defaultdict
from contextlib import suppress
from shlex import quote
from typing import Any

from stages.toolkit.base import files
from stages.toolkit.project.results import TestStatus
from stages.toolkit.project.runners.events import UNFINISHED
from stages.toolkit.project.runners.runner import MISSING_NAME, ReportError, Runner, RunnerReport, SuiteRun
from stages.toolkit.project.shell import ShellCommand, join

STATUSES: dict[str, TestStatus] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
FUNCTION = re.compile(r"^func ((?:Test|Example|Fuzz)\w*)\(", re.MULTILINE)
DIAGNOSTIC = re.compile(r"^(?:vet: )?(\S[^:\n]*\.go):\d+(?::\d+)?: .*", re.MULTILINE)
UNBUILT = re.compile(r"^FAIL\s+(\S+) \[(?:build|setup) failed\]", re.MULTILINE)
BLOCK = re.compile(r"^(.+):(\d{1,9})\.\d+,(\d{1,9})\.\d+ \d+ (\d{1,20})$", re.MULTILINE)


def normalise(command: ShellCommand) -> ShellCommand:
    flags, options = ("-v", "-json", "-failfast", "-cover"), ("-coverprofile", "-covermode", "-coverpkg", "-count")
    command = command.without(flags, options)
    # CI often lists the packages with a command of its own, which is lost here.
    return command if any(map(_is_package, command.argv)) else command.plus("./...")


def _is_package(argument: str) -> bool:
    return argument.startswith(".") or argument.endswith("...")


async def run(job: SuiteRun) -> RunnerReport:
    command = job.command
    flags = ["-json", "-count=1", *([f"-coverprofile={job.file('cover')}"] if job.coverage else [])]
    if job.selection:
        tests = {name.partition("/")[0] for name in job.selection.names}
        tests = tests or {name for path in job.selection.files for name in _functions(job, path)}
        flags.append(f"-run=^({'|'.join(map(re.escape, sorted(tests)))})$")
        command = command.without(options=["-run"])
        command = command.with_words([word for word in command.words if not _is_package(word.strip("\"'"))])
        command = command.plus(*sorted({f"./{posixpath.dirname(path)}" for path in job.selected()}))
    command = command.with_words([*command.words[:2], *map(quote, flags), *command.words[2:]])
    log = quote(str(job.file("log")))
    await job.run(command, then=f" >{log} 2>&1")
    events, plain = _split(job.read(job.file("log")).decode(errors="replace"))
    job.said("".join([plain, *(str(event.get("Output", "")) for event in events)]))
    report = _tests(job, events)
    _build_failures(job, plain + "".join(str(e.get("Output", "")) for e in events if "Test" not in e), report)
    if not report.tests and not report.load_errors and job.finished[-1].exit_code:
        raise ReportError("no_report", f"ran no test. It said:\n{job.finished[-1].output[-1500:]}\nFix that first.")
    if files.is_file(job.file("cover")):
        for file, first, last, count in BLOCK.findall(job.read(job.file("cover")).decode(errors="replace")):
            lines = range(int(first), min(int(last), int(first) + 10_000) + 1)
            report.cover(job.path_of(f"{job.worktree.path}/{_path(job, file)}"), lines if int(count) else (), lines)
    return report


def _split(log: str) -> tuple[list[dict[str, Any]], str]:
    """The JSON events, and the plain text between them."""
    events, plain = [], []
    for line in log.split("\n"):
        if line.startswith("{"):
            with suppress(ValueError, RecursionError):
                events.append(json.loads(line))
        elif line:
            plain.append(f"{line}\n")
    return events, "".join(plain)


def _tests(job: SuiteRun, events: list[dict[str, Any]]) -> RunnerReport:
    output: dict[tuple[str, str], list[str]] = defaultdict(list)
    results: dict[tuple[str, str], TestStatus | None] = {}
    for event in events:
        key = (str(event.get("Package", "")), str(event.get("Test", "")))
        output[key].append(str(event.get("Output", "")))
        results[key] = STATUSES.get(str(event.get("Action")), results.get(key))
    report = RunnerReport()
    places = {package: _files_of_tests(job, _path(job, package)) for package in {package for package, _ in results}}
    failing = {package for (package, name), status in results.items() if name and status in ("failed", None)}
    for (package, name), status in results.items():
        said = "".join(line for line in output[package, name] if not line.startswith("=== "))
        if name:
            path = places[package].get(name.partition("/")[0])
            message = "" if status == "passed" else said
            if status is None:
                message = f"{UNFINISHED}\n{said}"
            report.test(path, name if path else f"{package}.{name}", status or "error", message)
        elif status == "failed" and package not in failing and not UNBUILT.search(said):
            for path in sorted(set(places[package].values())):  # TestMain or an init function failed.
                report.load_error(path, said, cause="")
    return report


def _build_failures(job: SuiteRun, text: str, report: RunnerReport) -> None:
    """One file that does not compile stops every test of its package."""
    found = [(job.path_of(match[1]), match[0]) for match in DIAGNOSTIC.finditer(text)]
    folders = {_path(job, package) for package in UNBUILT.findall(text)}
    folders |= {posixpath.dirname(path) for path, _ in found if path and path.endswith("_test.go")}
    for folder in sorted(folders):
        here = [(path, line) for path, line in found if path and posixpath.dirname(path) == folder] or found
        for test_file in _test_files(job, folder):
            lines = [line for path, line in here if path == test_file] or [line for _, line in here] or [text]
            wrong = [line for line in lines if not MISSING_NAME.search(line) and "too many errors" not in line]
            report.load_error(test_file, "\n".join(lines), cause=(wrong or lines)[0])


def _path(job: SuiteRun, import_path: str) -> str:
    """Where in the tree an import path leads."""
    modules = {
        module[1]: posixpath.dirname(path)
        for path, text in job.layout.texts.items()
        if path.endswith("go.mod") and (module := re.search(r'^module\s+"?([^\s"]+)', text, re.MULTILINE))
    }
    module_name = max((name for name in modules if f"{import_path}/".startswith(f"{name}/")), key=len, default="")
    return join(modules.get(module_name, ""), import_path.removeprefix(module_name).lstrip("/"))


def _test_files(job: SuiteRun, folder: str) -> list[str]:
    return [path for path in job.layout.oids if path.endswith("_test.go") and posixpath.dirname(path) == folder]


def _functions(job: SuiteRun, path: str) -> list[str]:
    file = job.worktree.path / path
    return FUNCTION.findall(file.read_text(errors="replace")) if files.is_file(file) else []


def _files_of_tests(job: SuiteRun, folder: str) -> dict[str, str]:
    """For each test function of a package, the file that defines it."""
    return {name: path for path in _test_files(job, folder) for name in _functions(job, path)}


RUNNER = Runner("go test", "go", lambda command: command.starts_with("go", "test"), run, ("_test.go",), normalise)
