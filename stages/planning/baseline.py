"""After the plan gate: settle each open question as recommended, and mark the spec as agreed."""

from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.context import StepContext


async def run(context: StepContext) -> Outcome:
    recommended = context.artifacts.recommended_answers
    return Outcome(artifacts=context.artifacts.with_answers(recommended, agreed=True), open_questions=0)
