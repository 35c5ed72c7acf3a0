"""Ask the judge for a verdict on the critics' flags. It may not proceed past a blocking flag that is still open."""

from typing import Literal

from pydantic import BaseModel, Field

from stages.framework.artifacts.critique import REOPENINGS_BEFORE_TIEBREAK, Critique, CritiqueVerdict
from stages.framework.artifacts.markdown_sections import Line
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import Refused
from stages.planning.critics.panel import critique_inputs
from stages.planning.critics.tiebreak import break_tie


class Resolved(BaseModel):
    flag: str
    reason: Line = Field(description="Where the plan or the code shows that the flag does not hold")


class Judgement(BaseModel):
    verdict: Literal["proceed", "iterate", "escalate", "tiebreak"]
    reason: Line = Field(description="For `iterate`, what the planner must do; for `escalate`, what a person decides")
    resolved: list[Resolved] = []
    contested: str = Field(default="", description="For `tiebreak`: the flag's id")


async def ask_judge(context: StepContext, critique: Critique) -> tuple[CritiqueVerdict, str]:
    """Return the verdict and its reason, and mark the flags that the judge resolves."""
    if circling := next(
        (flag for flag in critique.blocking_flags() if flag.reopened >= REOPENINGS_BEFORE_TIEBREAK), None
    ):
        return await break_tie(context, critique, circling)
    flags, blocking = critique.open_flags(), {flag.id: flag for flag in critique.blocking_flags()}

    async def accept(reply: AgentReply[Judgement]) -> tuple[Judgement, dict[str, str], str]:
        judgement, contested = reply.answer, reply.answer.contested.strip().upper()
        resolved = {entry.flag.strip().upper(): entry.reason for entry in judgement.resolved}
        standing = [name for name in blocking if name not in resolved]
        if judgement.verdict == "proceed" and standing:
            raise Refused(f"You cannot proceed while {', '.join(standing)} blocks. Resolve it, or choose otherwise.")
        if judgement.verdict == "tiebreak" and contested not in standing:
            raise Refused("For `tiebreak`, `contested` must be the id of a blocking flag that you have not resolved.")
        return judgement, resolved, contested

    inputs = critique_inputs(context, critique) | {"flags": flags}
    judgement, resolved, contested = await ask_until_accepted(context, AgentRequest("judge", Judgement, inputs), accept)
    for flag in flags:
        if flag.id in resolved:
            flag.status, flag.ruling = "resolved", f"Judge: {resolved[flag.id]}"
    if judgement.verdict == "tiebreak":
        return await break_tie(context, critique, blocking[contested])
    return judgement.verdict, judgement.reason
