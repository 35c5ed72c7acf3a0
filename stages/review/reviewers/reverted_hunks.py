"""Find changes that no test needs: revert each hunk of source in turn, and see whether a test fails."""

import re
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass

from stages.framework.artifacts.review import HUNKS_AXIS, Finding, Review
from stages.framework.runtime.context import StepContext
from stages.review.reviewers.findings import replace_findings
from stages.toolkit.project.project import Project
from stages.toolkit.verify.change import FileVersion
from stages.toolkit.verify.read_change import read_change
from stages.toolkit.verify.suite import passes

MAX_HUNKS = 200  # each costs a run of the suite
_HEADER = re.compile(r"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


@dataclass(frozen=True)
class Hunk:
    path: str
    lines: range  # of the new file, from 0
    gist: str  # its first line, which names it while the code around it moves
    reverted: bytes | None  # the file without it


def hunks_of(path: str, old: bytes, new: bytes, diff: str) -> Iterator[Hunk]:
    """Yield the hunks of one file's diff, which must have no context lines."""
    before, after = (re.findall(rb"[^\n]*\n|[^\n]+", content) for content in (old, new))
    for header in _HEADER.finditer(diff):
        was, now = _span(header[1], header[2]), _span(header[3], header[4])
        removed, added = before[was.start : was.stop], after[now.start : now.stop]
        gist = next((line.strip() for line in added + removed if line.strip()), b"").decode(errors="replace")
        yield Hunk(path, now, gist, b"".join([*after[: now.start], *removed, *after[now.stop :]]))


def _span(start: str, length: str | None) -> range:
    """Return the lines of one side of a hunk header. Git numbers an empty side by the line before it."""
    count = int(length or 1)
    first = int(start) - 1 if count else int(start)
    return range(first, first + count)


async def find_untested_hunks(context: StepContext, review: Review) -> None:
    """Add a finding for each hunk that no test needs.

    This is the costliest check, so it waits until nothing else blocks, unless it has open findings to check again.
    """
    due = not review.blockers() or any(finding.axis == HUNKS_AXIS for finding in review.open_findings())
    if not (context.rigor.reverts_hunks and review.verified and due):
        return
    project, repository = await context.project(), context.repository
    passing = passes(await project.test(review.tree))
    hunks = [hunk async for hunk in _source_hunks(context, project, review.tree)] if passing else []
    # Where the plan promised no new behaviour, no test can be expected to miss a hunk.
    promised = {path for task in context.artifacts.proof.tasks if task.kind == "test" for path in task.files}
    excused = {path for task in context.artifacts.proof.tasks for path in task.files} - promised
    found = []
    for hunk in hunks[:MAX_HUNKS]:
        suite = await project.test(await repository.with_files(review.tree, {hunk.path: hunk.reverted}))
        if not suite.fault and passing <= passes(suite):
            found.append(_finding(hunk, hunk.path in excused, review.round))
    if untried := hunks[MAX_HUNKS:]:
        title = f"{len(untried)} hunks were not tried, since the limit is {MAX_HUNKS}"
        found.append(Finding(axis=HUNKS_AXIS, severity="suggestion", path=untried[0].path, title=title))
    replace_findings(review, [HUNKS_AXIS], found)


async def _source_hunks(context: StepContext, project: Project, tree: str) -> AsyncIterator[Hunk]:
    """Yield the hunks that change product code, and not only comments, layout or tests."""
    base = await context.base_code()
    for file in (await read_change(project, base, tree)).files:
        old, new = file.old, file.new
        if not (new and new.source and new.content.strip()) or new.test_side:
            continue
        if old is None:
            hunks = [Hunk(new.path, range(1), "the whole file", None)]
        else:
            diff = await context.repository.diff(base, tree, sorted({old.path, new.path}), context=0)
            hunks = list(hunks_of(new.path, old.content, new.content, diff))
        for hunk in hunks:
            without = FileVersion(new.path, hunk.reverted or b"").source
            if not without or without.product() != new.source.product():
                yield hunk


def _finding(hunk: Hunk, excused: bool, review_round: int) -> Finding:
    last = max(hunk.lines.stop, 1)
    return Finding(
        axis=HUNKS_AXIS,
        severity="suggestion" if excused else "warning",
        path=hunk.path,
        start_line=min(hunk.lines.start + 1, last),
        end_line=last,
        title=f"No test misses this change: {hunk.gist}"[:240],
        detail="With it reverted, every test still passes. Add a test that needs it, or take it out.",
        round=review_round,
    )
