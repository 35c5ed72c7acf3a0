"""Past the grill gate, the recommended answers stand, and the interview goes on until it has no question left."""

from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.context import Context


async def run(context: Context) -> Outcome:
    recommended = context.dossier.recommended_answers
    if not recommended:
        return Outcome()
    return Outcome("go_on", context.dossier.with_answers(recommended), open_questions=0)
