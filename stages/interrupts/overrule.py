"""`/waive` on a critique: record the waiver, and go on with the plan as it is."""

from stages.framework.engine.outcome import Outcome
from stages.framework.engine.params import CommandParams
from stages.framework.runtime.context import StepContext


async def run(context: StepContext) -> Outcome:
    params, critique = context.params(CommandParams), context.artifacts.critique.model_copy(deep=True)
    ruling = f"Waived by {params.by}: {' '.join(params.text.split())}"
    for flag in critique.blocking_flags():
        flag.status, flag.ruling = "waived", ruling
    for action in critique.unresolved_actions():
        action.status, action.ruling = "waived", ruling
    critique.course, critique.reason = "proceed", ""
    return Outcome(artifacts=critique.artifacts())
