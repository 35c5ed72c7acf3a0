"""Turns a compiler's error messages into load errors of the test files that it could not build."""

import re
from collections.abc import Iterable

from stages.toolkit.project.runners.runner import RunnerReport, SuiteRun, uncoloured

MAX_LINES = 20


def report_unbuilt(
    job: SuiteRun, report: RunnerReport, test_files: Iterable[str], output: str, error_line: re.Pattern[str]
) -> None:
    """Give each test file the errors that name it, else all errors. `error_line` captures a message's `path`."""
    output = uncoloured(output)
    errors = [(job.path_of(match["path"]), match[0]) for match in error_line.finditer(output)]
    for test_file in test_files:
        own = [line for path, line in errors if path == test_file]
        lines = list(dict.fromkeys(own or (line for _, line in errors)))
        message = "\n".join(lines[:MAX_LINES]) or output[-2000:]
        report.load_error(test_file, message.replace(f"{job.worktree.path}/", ""))


def files_with_errors(job: SuiteRun, output: str, error_line: re.Pattern[str]) -> list[str]:
    paths = (job.path_of(match["path"]) for match in error_line.finditer(uncoloured(output)))
    return sorted(set(filter(None, paths)))
