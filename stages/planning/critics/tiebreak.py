"""Settle a contested flag: one agent argues for the plan, one for the flag, and a third decides."""

from typing import Literal

from pydantic import BaseModel, Field

from stages.framework.artifacts.critique import TIEBREAKS_PER_PLAN, Critique, CritiqueVerdict, Flag
from stages.framework.artifacts.markdown_sections import Line
from stages.framework.runtime.agent_calls import AgentRequest, ask, side_by_side
from stages.framework.runtime.context import StepContext
from stages.planning.critics.panel import critique_inputs

SIDES = ("plan", "flag")


class Argument(BaseModel):
    argument: str


class TiebreakAnswer(BaseModel):
    choice: Literal["plan", "flag", "replan", "escalate"]
    reason: Line = Field(description="Why, and what the planner must do or a person must decide")


async def break_tie(context: StepContext, critique: Critique, flag: Flag) -> tuple[CritiqueVerdict, str]:
    if critique.tiebreaks >= TIEBREAKS_PER_PLAN:
        return "escalate", f"{flag.id} is contested, and this plan has had its {TIEBREAKS_PER_PLAN} tiebreaks."
    critique.tiebreaks += 1
    inputs = critique_inputs(context, critique) | {"flag": flag}
    replies = await side_by_side(
        ask(context, AgentRequest("advocate", Argument, inputs | {"side": side}, seat=side)) for side in SIDES
    )
    arguments = {side: reply.answer.argument for side, reply in zip(SIDES, replies, strict=True)}
    decision = (
        await ask(context, AgentRequest("tiebreaker", TiebreakAnswer, inputs | {"arguments": arguments}))
    ).answer
    flag.reopened, flag.ruling = 0, f"Tiebreaker: {decision.reason}"
    if decision.choice == "plan":
        flag.status = "overruled"
        return "proceed", decision.reason
    if decision.choice == "replan":
        return "iterate", f"Plan afresh, by another approach. {decision.reason}"
    if decision.choice == "flag":
        return "iterate", decision.reason
    return "escalate", decision.reason
