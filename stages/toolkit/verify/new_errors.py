"""Tells the errors that a change brought from those that the base has too."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from stages.toolkit.project.checks.output import Diagnostic
from stages.toolkit.verify.change import Change, FileVersion

AN_ERROR = re.compile(r"(?i)\berror\b|\bfail")
A_TOTAL = re.compile(r"(?i)^\W*(found \d+|\d+ errors?)|due to \d+ previous")
A_LOG_FILE = re.compile(r"/tmp/|\.log")  # Such a name differs from run to run.


def new_diagnostics(before: Sequence[Diagnostic], now: Sequence[Diagnostic], change: Change) -> list[Diagnostic]:
    """An error is old if the base has it in the same file, or in another on the same line of code that has moved."""
    old_code = {version.path: version for version in change.old}
    new_code = {version.path: version for version in change.new}
    unmatched = [(_renamed(each, change), _code(each, old_code)) for each in before]
    new = [(each, _code(each, new_code)) for each in now]
    # From the surest likeness to the loosest, so that of several equal errors the one on a new line is left.
    for in_same_file, on_same_code in ((True, True), (True, False), (False, True)):
        known = Counter(_likeness(*pair, in_same_file, on_same_code) for pair in unmatched)
        found = Counter(_likeness(*pair, in_same_file, on_same_code) for pair in new)
        new = _without(new, known, in_same_file, on_same_code)
        unmatched = _without(unmatched, found, in_same_file, on_same_code)
    return [each for each, _ in new]


def _renamed(diagnostic: Diagnostic, change: Change) -> Diagnostic:
    path = change.moves.get(diagnostic.path, diagnostic.path)
    return replace(diagnostic, path=path, text=diagnostic.text.replace(diagnostic.path, path))


def _code(diagnostic: Diagnostic, versions: dict[str, FileVersion]) -> str:
    """The line that it is about, if that is in a changed file."""
    version = versions.get(diagnostic.path)
    if version and diagnostic.line and diagnostic.line <= len(version.lines):
        return version.lines[diagnostic.line - 1].strip()
    return ""


def _likeness(diagnostic: Diagnostic, code: str, in_same_file: bool, on_same_code: bool) -> tuple[str, str, str]:
    path = diagnostic.path if in_same_file or not code else ""
    return path, diagnostic.wording, code if on_same_code else ""


def _without(
    pairs: list[tuple[Diagnostic, str]], others: Counter[tuple[str, str, str]], in_same_file: bool, on_same_code: bool
) -> list[tuple[Diagnostic, str]]:
    left = []
    for pair in pairs:
        likeness = _likeness(*pair, in_same_file, on_same_code)
        others[likeness] -= 1
        if others[likeness] < 0:
            left.append(pair)
    return left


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
