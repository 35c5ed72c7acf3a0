"""The final suite, the blind tests' place on the branch, and the description. The manifest names the audit's floors."""

from stages.blind.joining import join_blind_tests, still_accepted
from stages.documents.description import describe
from stages.documents.dossier import DESCRIPTION
from stages.engine.outcome import Outcome
from stages.floors.records import traced
from stages.images.screenshots import take_screenshots
from stages.reviewing.rounds import climb_branch
from stages.step.context import Context
from stages.step.stops import enforce


async def run(context: Context) -> Outcome:
    enforce((await climb_branch(context)).results)
    if not await still_accepted(context):
        unverified = context.dossier.acceptance.model_copy(update={"tree": ""})
        return Outcome("regressed", unverified.artifacts())
    joined = await join_blind_tests(context)
    screenshots = await take_screenshots(context)
    context = context.after(joined).having(screenshots)
    template = (await context.conventions()).template
    links, patch = await traced(context), await _workflow_patch(context)
    description = describe(context.run, context.dossier, context.consents, template, links, patch)
    return Outcome(artifacts={**joined.artifacts, **screenshots, DESCRIPTION: description}, head=joined.head)


async def _workflow_patch(context: Context) -> str:
    """Empty once a person has committed it."""
    repository, head = context.repository, context.branch.head
    files = {workflow.path: workflow.content.encode() for workflow in context.dossier.plan.workflows}
    return await repository.diff(head, await repository.with_files(head, files)) if files else ""
