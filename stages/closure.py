"""The final suite, the blind tests' place on the branch, and the description. The manifest names the audit's floors."""

from stages.blind.joining import join_blind_tests, still_accepted
from stages.documents.acceptance import ACCEPTANCE
from stages.documents.description import describe
from stages.documents.dossier import DESCRIPTION
from stages.engine.outcome import Outcome
from stages.floors.records import traced
from stages.reviewing.rounds import climb_branch
from stages.step.context import Context
from stages.step.stops import enforce


async def run(context: Context) -> Outcome:
    enforce((await climb_branch(context)).results)
    if not await still_accepted(context):
        unverified = context.dossier.acceptance.model_copy(update={"tree": ""})
        return Outcome("regressed", {ACCEPTANCE: unverified.model_dump_json(indent=1)})
    joined = await join_blind_tests(context)
    context = context.after(joined)
    template = (await context.conventions()).template
    description = describe(context.run, context.dossier, context.consents, template, await traced(context))
    return Outcome(artifacts={**joined.artifacts, DESCRIPTION: description}, head=joined.head)
