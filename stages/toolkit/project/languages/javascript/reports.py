"""What the JavaScript runners share."""

import json
import re
from collections.abc import Sequence

from pydantic import BaseModel

from stages.toolkit.base import files
from stages.toolkit.project.results import TestStatus
from stages.toolkit.project.runners.runner import ReportError, RunnerReport, SuiteRun
from stages.toolkit.project.shell import ShellCommand, join

SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
TAKES_A_PATH = (
    *("-c", "--config", "-r", "--require", "--import", "--loader", "--experimental-loader", "--file", "--env-file"),
    *("--root", "--rootDir", "--dir", "--project", "--projects", "--exclude", "--ignore", "--testPathIgnorePatterns"),
)
STATUSES: dict[str, TestStatus] = {"passed": "passed", "failed": "failed"}


def without_paths(job: SuiteRun) -> ShellCommand:
    """The suite's command without the files, folders and globs that it names, to make room for the selected ones."""
    command, layout = job.command, job.layout

    def names_tests(argument: str) -> bool:
        path = join(command.folder, argument)
        return not argument.startswith("-") and ("*" in argument or path in layout.oids or path in layout.folders)

    rows = zip(command.words[1:], command.argv[1:], command.argv, strict=False)
    return command.with_words(
        [command.words[0], *(w for w, a, before in rows if before in TAKES_A_PATH or not names_tests(a))]
    )


def name_pattern(names: Sequence[str]) -> str:
    """Runners join a test's titles with a space, or with ` > `."""
    return "|".join("( | > )".join(map(escape, name.split(" > "))) for name in names)


def escape(text: str) -> str:
    return re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", text).replace("\n", "\\n")


class Assertion(BaseModel):
    ancestorTitles: list[str] = []
    title: str
    status: str
    failureMessages: list[str] | None = None


class File(BaseModel):
    name: str
    status: str
    message: str | None = None
    assertionResults: list[Assertion]


class Results(BaseModel):
    testResults: list[File]


def read_json_report(job: SuiteRun) -> RunnerReport:
    """Jest's format, which Vitest writes too."""
    try:
        results = Results.model_validate(json.loads(job.read(job.file("report.json"))))
    except (ValueError, RecursionError) as error:
        raise ReportError("bad_report", "wrote a report that is cut off. Look for a crash or an early exit.") from error
    report = RunnerReport()
    for file in results.testResults:
        path = job.path_of(file.name)
        for test in file.assertionResults:
            name = " > ".join([*filter(None, test.ancestorTitles), test.title])
            report.test(path, name, STATUSES.get(test.status, "skipped"), "\n".join(test.failureMessages or []))
        if file.status == "failed" and not any(test.status == "failed" for test in file.assertionResults):
            report.load_error(path or file.name, file.message or "A hook of this file failed.")
    if files.is_file(lcov := job.file("coverage") / "lcov.info"):
        _read_lcov(job, job.read(lcov).decode(errors="replace"), report)
    return report


def _read_lcov(job: SuiteRun, text: str, report: RunnerReport) -> None:
    for record in text.split("end_of_record"):
        if source := re.search(r"^SF:(.*)$", record, re.MULTILINE):
            rows = re.findall(r"^DA:(\d{1,9}),(\d{1,20})", record, re.MULTILINE)
            counts = {int(line): int(count) for line, count in rows}
            report.cover(job.path_of(source[1]), filter(counts.__getitem__, counts), counts)
