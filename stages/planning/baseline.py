"""Past the plan gate, the recommended answers stand and the spec is agreed."""

from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.context import StepContext


async def run(context: StepContext) -> Outcome:
    recommended = context.artifacts.recommended_answers
    return Outcome(artifacts=context.artifacts.with_answers(recommended, agreed=True), open_questions=0)
