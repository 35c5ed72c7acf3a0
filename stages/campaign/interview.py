"""Past the grill gate, the recommended answers stand, and the interview goes on until it has no question left."""

from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.context import StepContext


async def run(context: StepContext) -> Outcome:
    recommended = context.artifacts.recommended_answers
    if not recommended:
        return Outcome()
    return Outcome("go_on", context.artifacts.with_answers(recommended), open_questions=0)
