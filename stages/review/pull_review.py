"""`/review`: review any pull request, and write nothing to its branch.

The reviewers run even if verification refuses, because no fix task will follow.
"""

from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.context import StepContext
from stages.review.reviewers.reverted_hunks import find_untested_hunks
from stages.review.reviewers.rounds import run_review_round, verify_branch, with_verification


async def run(context: StepContext) -> Outcome:
    report = await verify_branch(context)
    review = await with_verification(context, report, consent_by_dismissal=True)
    await run_review_round(context, review, report.notes_for_reviewers)
    await find_untested_hunks(context, review)
    return Outcome(review.verdict, review.artifacts())
