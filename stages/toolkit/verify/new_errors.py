"""Tells the errors that a change brought from those that the base has too."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from stages.toolkit.project.checks.output import Diagnostic
from stages.toolkit.verify.change import Change, FileVersion

AN_ERROR = re.compile(r"(?i)\berror\b|\bfail")
A_TOTAL = re.compile(r"(?i)^\W*(found \d+|\d+ errors?)|due to \d+ previous")
A_LOG_FILE = re.compile(r"/tmp/|\.log")  # Such a name differs from run to run.


@dataclass(frozen=True)
class _Error:
    diagnostic: Diagnostic
    code: str  # The line that it is about. Empty unless that is in a changed file.


# What two errors must share to be the same, besides their wording. The strictest test comes first, so that of several
# equal errors in a file, the one on a new line is left over.
SAME_ERROR: tuple[Callable[[_Error], object], ...] = (
    lambda error: (error.diagnostic.path, error.code),
    lambda error: error.diagnostic.path,
    lambda error: error.code or error.diagnostic.path,
)


def new_diagnostics(before: Sequence[Diagnostic], now: Sequence[Diagnostic], change: Change) -> list[Diagnostic]:
    """An error is old if the base has it in the same file, or in another on the same line of code that has moved."""
    old_files = {version.path: version for version in change.old}
    new_files = {version.path: version for version in change.new}
    old = [_Error(_renamed(each, change), _code(each, old_files)) for each in before]
    new = [_Error(each, _code(each, new_files)) for each in now]
    for shared in SAME_ERROR:
        old, new = _unmatched(old, new, shared), _unmatched(new, old, shared)
    return [error.diagnostic for error in new]


def _unmatched(errors: list[_Error], others: list[_Error], shared: Callable[[_Error], object]) -> list[_Error]:
    """Each of `others` cancels one error that is the same."""
    counts = Counter((other.diagnostic.wording, shared(other)) for other in others)
    left = []
    for error in errors:
        key = (error.diagnostic.wording, shared(error))
        counts[key] -= 1
        if counts[key] < 0:
            left.append(error)
    return left


def _renamed(diagnostic: Diagnostic, change: Change) -> Diagnostic:
    path = change.moves.get(diagnostic.path, diagnostic.path)
    return replace(diagnostic, path=path, text=diagnostic.text.replace(diagnostic.path, path))


def _code(diagnostic: Diagnostic, versions: dict[str, FileVersion]) -> str:
    version = versions.get(diagnostic.path)
    if version and diagnostic.line and diagnostic.line <= len(version.lines):
        return version.lines[diagnostic.line - 1].strip()
    return ""


def on_added_lines(diagnostics: Sequence[Diagnostic], change: Change) -> list[Diagnostic]:
    """For when the base's errors are not known. One about a whole file counts if the file changed."""
    added = {file.new.path: file.added_lines for file in change.files if file.new}
    return [each for each in diagnostics if each.path in added and (not each.line or each.line in added[each.path])]


def new_error_lines(before: str, now: str) -> str:
    """For output that places nothing in a file. Lines are compared without their numbers."""
    known = Counter(re.sub(r"\d+", "", line) for line in before.splitlines())
    new = []
    for line in now.splitlines():
        wording = re.sub(r"\d+", "", line)
        known[wording] -= 1
        if known[wording] < 0 and AN_ERROR.search(line) and not A_TOTAL.search(line) and not A_LOG_FILE.search(line):
            new.append(line)
    return "\n".join(new)
