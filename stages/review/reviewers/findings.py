"""Decide in code which findings to keep: drop doubtful ones, merge duplicates, and follow moved lines."""

import re
from collections.abc import Collection, Iterable, Sequence
from difflib import SequenceMatcher

from stages.framework.artifacts.review import SEVERITIES, Finding, Review
from stages.review.reviewers.diff_pages import PagedDiff
from stages.toolkit.git.repository import Repository

LEAST_CONFIDENCE = 0.6
_SHARED_WORDS = 0.5


def add_findings(review: Review, found: Iterable[Finding]) -> None:
    """Add and number the new findings. A duplicate can raise an open finding's severity, and reopens nothing."""
    for finding in sorted(found, key=lambda f: (SEVERITIES.index(f.severity), -f.confidence)):
        duplicate = next(
            (other for other in review.findings if other.status != "fixed" and _same(finding, other)), None
        )
        if duplicate is None:
            review.findings.append(finding.model_copy(update={"id": f"F{len(review.findings) + 1}"}))
        elif duplicate.status == "open" and SEVERITIES.index(finding.severity) < SEVERITIES.index(duplicate.severity):
            duplicate.severity = finding.severity


def replace_findings(review: Review, axes: Collection[str], found: list[Finding]) -> None:
    """Replace the findings of an automatic check. Those that it no longer reports are marked as fixed."""
    for finding in review.open_findings():
        if finding.axis in axes and not any((new.path, new.title) == (finding.path, finding.title) for new in found):
            finding.status = "fixed"
    add_findings(review, found)


def worth_keeping(finding: Finding, diff: PagedDiff, first_round: bool) -> bool:
    """Whether a finding is confident enough, and about changed lines or an unmet requirement."""
    # An unmet requirement may have no changed line to point at.
    unmet = first_round and finding.severity == "critical" and finding.requirement is not None
    touched = diff.shows(finding.path, finding.start_line, finding.end_line)
    return finding.north_star or (finding.confidence >= LEAST_CONFIDENCE and (touched or unmet))


def _same(one: Finding, other: Finding) -> bool:
    """Whether two findings report the same fault."""
    same_kind = (one.by_reviewer, one.north_star, one.halt) == (other.by_reviewer, other.north_star, other.halt)
    if one.path != other.path or not same_kind:
        return False
    if not one.by_reviewer:
        return one.title.casefold() == other.title.casefold()
    if one.start_line > other.end_line or other.start_line > one.end_line:
        return False
    first, second = (set(re.findall(r"\w+", finding.title.casefold())) for finding in (one, other))
    return len(first & second) >= _SHARED_WORDS * min(len(first), len(second))


async def follow_lines(repository: Repository, review: Review, new_tree: str) -> None:
    """Update each unfixed finding's path and lines to where its code is in `new_tree`."""
    standing = [finding for finding in review.findings if finding.status != "fixed" and finding.path]
    if not (standing and review.tree):
        return
    changes = {change.old_path or change.path: change for change in await repository.changes(review.tree, new_tree)}
    for path in {finding.path for finding in standing} & set(changes):
        old = (await repository.read(review.tree, path) or b"").splitlines()
        new = (await repository.read(new_tree, changes[path].path) or b"").splitlines()
        edits = SequenceMatcher(None, old, new).get_opcodes()
        for finding in [finding for finding in standing if finding.path == path]:
            lines = old[finding.start_line - 1 : finding.end_line]
            finding.path = changes[path].path
            finding.start_line = min(_moved(finding.start_line - 1, edits) + 1, max(len(new), 1))
            finding.end_line = max(finding.start_line, min(finding.start_line + len(lines) - 1, len(new)))
            if new[finding.start_line - 1 : finding.end_line] != lines:
                finding.replacement = None


def _moved(index: int, edits: Sequence[tuple[str, int, int, int, int]]) -> int:
    """Return a line's index after these edits. A line that was changed maps to the start of its replacement."""
    for tag, old_start, old_end, new_start, _ in edits:
        if old_start <= index < old_end:
            return new_start + index - old_start if tag == "equal" else new_start
    return 0
