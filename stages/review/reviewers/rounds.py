"""One round of review: verification over the whole branch, then the reviewers."""

from stages.framework.artifacts.review import PROOF_AXIS, VERIFY_AXIS, Finding, Review
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.earlier_code import has_earlier_code
from stages.framework.runtime.stops import enforce
from stages.review.reviewers.cross_examination import cross_examine
from stages.review.reviewers.diff_pages import paged_diff
from stages.review.reviewers.findings import add_findings, follow_lines, replace_findings, worth_keeping
from stages.review.reviewers.panel import ask_reviewers, choose_axes
from stages.toolkit.base.untrusted import fenced
from stages.toolkit.verify.report import VerifyReport
from stages.toolkit.verify.result import Problem, Verdict
from stages.toolkit.verify.run_all import verify


async def verify_branch(context: StepContext) -> VerifyReport:
    """Run verification on all that the branch changes."""
    base = await context.base_code()
    return await verify(
        await context.project(), base, await context.code(), allow=context.consents, enforce_linters=True
    )


async def with_verification(context: StepContext, report: VerifyReport, consent_by_dismissal: bool = False) -> Review:
    """Return a copy of the review, moved to the head's code and updated with verification's results."""
    review, tree = context.artifacts.review.model_copy(deep=True), await context.code()
    if await has_earlier_code(context, review.tree):
        await follow_lines(context.repository, review, tree)
    review.tree, review.ladder, review.warnings_block = tree, report.results, context.rigor.warnings_block
    review.changed_expectations = report.changed_expectations
    review.retired_tests = [
        test for test in context.artifacts.proof.tests() if report.suite and not report.passed(test)
    ]

    refusals = [result for result in report.results if result.verdict is Verdict.REFUSE]
    found = [_refusal(r.floor, problem, consent_by_dismissal) for r in refusals for problem in r.blockers]
    if not refusals and context.artifacts.proof.tasks:
        found += _unproved(context, review)
    replace_findings(review, (VERIFY_AXIS, PROOF_AXIS), found)
    return review


async def carry_review_over(context: StepContext, head: str) -> str:
    """Return `review.json` for a new head whose changes need no review. Only verification runs again."""
    before, context = await context.code(), context.after(Outcome(head=head))
    report = await verify_branch(context)
    enforce(report.results)
    review = await with_verification(context, report)
    if review.reviewed_tree == before:
        review.reviewed_tree = review.tree
    return review.model_dump_json(indent=1)


async def run_review_round(context: StepContext, review: Review, tool_notes: str) -> None:
    """Ask the reviewers, and update `review`. A later round covers only open findings and new changes."""
    if review.reviewed_tree == review.tree:
        return
    repository, base = context.repository, await context.base_code()
    review.round += 1
    review.axes = await choose_axes(context, await repository.changed_paths(base, review.tree))
    if review.axes:
        since = await _reviewed_on(context, review, base)
        diff = await paged_diff(repository, since, review.tree, trusted=base)
        results = await ask_reviewers(context, review, diff, tool_notes)
        for finding in review.open_findings():
            if any(finding.id in result.fixed for result in results):
                finding.status = "fixed"
        found = [finding for result in results for finding in result.findings]
        known = len(review.findings)
        add_findings(review, [finding for finding in found if worth_keeping(finding, diff, since == base)])
        if context.rigor.cross_examines:
            await cross_examine(context, review.findings[known:])
        review.unread, review.model = sorted({*review.unread, *diff.unread}), results[0].model
    review.reviewed_tree, review.reviewed_base = review.tree, base


async def _reviewed_on(context: StepContext, review: Review, base: str) -> str:
    """Return the code that was last reviewed, moved onto the current base, so that a merge adds nothing to read."""
    repository = context.repository
    if not await has_earlier_code(context, review.reviewed_tree):
        return base
    if review.reviewed_base == base:
        return review.reviewed_tree
    return await repository.apply(review.reviewed_base, review.reviewed_tree, base) or base


def _refusal(floor: str, problem: Problem, consent_by_dismissal: bool) -> Finding:
    headline, _, rest = problem.message.partition("\n")
    if problem.test:
        headline = f"{problem.test}: {headline}"
    details = [fenced(rest)] if rest.strip() else []
    for side, text in (("Before", problem.before), ("After", problem.after)):
        if text:
            details.append(f"{side}:\n{fenced(text)}")
    return Finding(
        axis=VERIFY_AXIS,
        severity="critical",
        path=problem.path or "",
        start_line=problem.line or 1,
        end_line=problem.line or 1,
        title=f"{floor}: {headline}"[:240],
        detail="\n\n".join(details),
        dismissible=problem.needs_consent and consent_by_dismissal,
    )


def _unproved(context: StepContext, review: Review) -> list[Finding]:
    """Return a finding for each requirement whose proving tests no longer pass."""
    rows = context.artifacts.proof.rows(context.artifacts.spec, review.retired_tests)
    return [
        Finding(
            axis=PROOF_AXIS,
            severity="critical",
            path="",
            title=f"No test that proved {row.requirement.id} still passes",
            detail=f"Bring back, under the same name: {', '.join(review.retired_tests)}",
            requirement=row.requirement.id,
        )
        for row in rows
        if "test" in row.kinds and not row.proved
    ]
