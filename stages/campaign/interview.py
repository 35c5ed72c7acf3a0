"""After the `grill` gate: settle the open questions as recommended, and start another round if there were any."""

from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.context import StepContext


async def run(context: StepContext) -> Outcome:
    recommended = context.artifacts.recommended_answers
    if not recommended:
        return Outcome()
    return Outcome("go_on", context.artifacts.with_answers(recommended), open_questions=0)
