"""Past the plan gate, the recommended answers stand and the spec is agreed."""

from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.context import Context


async def run(context: Context) -> Outcome:
    recommended = context.dossier.recommended_answers
    return Outcome(artifacts=context.dossier.with_answers(recommended, agreed=True), open_questions=0)
