"""`/fix`, `/dismiss` and `/waive`: apply a person's decision about a review's findings."""

from stages.framework.artifacts.review import Waiver
from stages.framework.engine.outcome import Outcome
from stages.framework.engine.params import FindingsParams
from stages.framework.engine.properties import has_unbuilt_tasks
from stages.framework.runtime.context import StepContext
from stages.review.fix_tasks import with_fix_tasks


async def run(context: StepContext) -> Outcome:
    params, review = context.params(FindingsParams), context.artifacts.review.model_copy(deep=True)
    named = [finding for finding in review.open_findings() if finding.id in params.ids]
    if params.command == "fix":
        return Outcome("fix", with_fix_tasks(context.artifacts, named))
    if params.command == "waive":
        review.waivers.append(Waiver(by=params.by, reason=params.text, findings=[finding.id for finding in named]))
    else:
        for finding in named:
            finding.status, finding.ruling = "dismissed", f"by {params.by}: {params.text}"
    if has_unbuilt_tasks(context.run):
        # Fix tasks are waiting to be built. Keep only those that are still wanted.
        artifacts = context.artifacts.amended(review.artifacts())
        proposed = {name for task in artifacts.plan.tasks for name in task.fixes}
        wanted = [finding for finding in review.open_findings() if finding.id in proposed and finding not in named]
        return Outcome("fix", review.artifacts() | with_fix_tasks(artifacts, wanted))
    return Outcome("ruled" if context.branch.writable else "ruled_on_pull", review.artifacts())
