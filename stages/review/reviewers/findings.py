"""Code, and not a model, decides which findings stand."""

import re
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher

from stages.framework.artifacts.review import SEVERITIES, Finding, Review
from stages.review.reviewers.diff_pages import PagedDiff
from stages.toolkit.git.repository import Repository

LEAST_CONFIDENCE = 0.6
_SHARED_WORDS = 0.5


def add_findings(review: Review, found: Iterable[Finding]) -> None:
    """Number the findings that are new. Of two that say the same, the graver stands; a dismissed one stays so."""
    for finding in sorted(found, key=lambda f: (SEVERITIES.index(f.severity), -f.confidence)):
        twin = next((other for other in review.findings if other.status != "fixed" and _same(finding, other)), None)
        if twin is None:
            review.findings.append(finding.model_copy(update={"id": f"F{len(review.findings) + 1}"}))
        elif twin.status == "open" and SEVERITIES.index(finding.severity) < SEVERITIES.index(twin.severity):
            twin.severity = finding.severity


def replace_findings(review: Review, axes: Collection[str], found: list[Finding]) -> None:
    """Where code has looked again, what it no longer finds is fixed."""
    for finding in review.open_findings():
        if finding.axis in axes and not any((new.path, new.title) == (finding.path, finding.title) for new in found):
            finding.status = "fixed"
    add_findings(review, found)


def worth_keeping(finding: Finding, diff: PagedDiff, first_round: bool) -> bool:
    # What is missing has no changed line to point at.
    unmet = first_round and finding.severity == "critical" and finding.requirement is not None
    touched = diff.shows(finding.path, finding.start_line, finding.end_line)
    return finding.north_star or (finding.confidence >= LEAST_CONFIDENCE and (touched or unmet))


def _same(one: Finding, other: Finding) -> bool:
    if (one.path, one.by_reviewer, one.north_star, one.halt) != (
        other.path,
        other.by_reviewer,
        other.north_star,
        other.halt,
    ):
        return False
    if one.title.casefold() == other.title.casefold() and not one.by_reviewer:
        return True
    if not one.by_reviewer or one.start_line > other.end_line or other.start_line > one.end_line:
        return False
    first, second = (set(re.findall(r"\w+", finding.title.casefold())) for finding in (one, other))
    return len(first & second) >= _SHARED_WORDS * min(len(first), len(second))


async def follow_lines(repository: Repository, review: Review, new_tree: str) -> None:
    """Keep each standing finding on its lines as the code around it moves."""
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
            index = finding.start_line - 1
            moved = (
                to + (index - start) * (tag == "equal") for tag, start, end, to, _ in edits if start <= index < end
            )
            finding.path, finding.start_line = changes[path].path, min(next(moved, 0) + 1, max(len(new), 1))
            finding.end_line = max(finding.start_line, min(finding.start_line + len(lines) - 1, len(new)))
            if new[finding.start_line - 1 : finding.end_line] != lines:
                finding.replacement = None
