"""The final checks: run verification and the blind tests once more, and write the pull request's description.

Before it runs, its entry floors in the manifest trace each requirement to a result, and each gate to its record.
"""

from stages.delivery.add_blind_tests import join_blind_tests, still_accepted
from stages.delivery.screenshots import take_screenshots
from stages.framework.artifacts.access import DESCRIPTION
from stages.framework.artifacts.description import describe
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors.records import traced
from stages.framework.runtime.stops import enforce
from stages.review.reviewers.rounds import verify_branch


async def run(context: StepContext) -> Outcome:
    enforce((await verify_branch(context)).results)
    if not await still_accepted(context):
        unverified = context.artifacts.acceptance.model_copy(update={"tree": ""})
        return Outcome("regressed", unverified.artifacts())
    joined = await join_blind_tests(context)
    screenshots = await take_screenshots(context)
    context = context.after(joined).with_artifacts(screenshots)
    template = (await context.conventions()).template
    links, patch = await traced(context), await _workflow_patch(context)
    description = describe(context.run, context.artifacts, context.consents, template, links, patch)
    return Outcome(artifacts={**joined.artifacts, **screenshots, DESCRIPTION: description}, head=joined.head)


async def _workflow_patch(context: StepContext) -> str:
    """Return the plan's workflow changes as a patch, which is empty once a person has committed them."""
    repository, head = context.repository, context.branch.head
    files = {workflow.path: workflow.content.encode() for workflow in context.artifacts.plan.workflows}
    return await repository.diff(head, await repository.with_files(head, files)) if files else ""
