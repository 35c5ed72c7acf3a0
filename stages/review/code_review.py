"""Review the whole branch, and turn the findings that block it into fix tasks."""

from stages.building.tasks.green import ask_consent_if_enough
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.commits import commit_specs
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import enforce
from stages.review.fix_tasks import with_fix_tasks
from stages.review.reviewers.reverted_hunks import find_untested_hunks
from stages.review.reviewers.rounds import run_review_round, verify_branch, with_verification
from stages.toolkit.verify.result import Verdict


async def run(context: StepContext) -> Outcome:
    report = await verify_branch(context)
    base = await context.base_code()
    reason = "The branch as a whole changes what existing tests or rules expect."
    await ask_consent_if_enough(context, report.results, base, await context.code(), reason)
    if report.verdict is Verdict.ESCALATE:
        enforce(report.results)

    review = await with_verification(context, report)
    if review.verified:
        await run_review_round(context, review, report.notes_for_reviewers)
    await find_untested_hunks(context, review)
    artifacts = review.artifacts()
    artifacts |= with_fix_tasks(context.artifacts.amended(artifacts), review.blockers())
    name = "halted" if any(finding.halt for finding in review.blockers()) else review.verdict
    return Outcome(name, artifacts, head=await commit_specs(context.with_artifacts(artifacts), "record the review"))
