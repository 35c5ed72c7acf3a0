"""The final suite, and the pull request's description. The audit is in the floors that the manifest names."""

from stages.conventions import read_conventions
from stages.documents.description import describe
from stages.documents.dossier import DESCRIPTION
from stages.engine.outcome import Outcome
from stages.reviewing.rounds import climb_branch
from stages.step.context import Context
from stages.step.stops import enforce


async def run(context: Context) -> Outcome:
    enforce((await climb_branch(context)).results)
    template = (await read_conventions(context.repository, context.branch.base_commit)).template
    return Outcome(artifacts={DESCRIPTION: describe(context.run, context.dossier, context.consents, template)})
