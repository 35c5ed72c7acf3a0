"""Have a second reviewer try to refute each new finding. A refuted finding is kept, as dismissed."""

from pydantic import BaseModel, Field

from stages.framework.artifacts.markdown_sections import Line
from stages.framework.artifacts.review import Finding
from stages.framework.runtime.agent_calls import AgentRequest, ask, side_by_side
from stages.framework.runtime.context import StepContext
from stages.toolkit.base.excerpts import cut_middle

AT_ONCE = 8
DIFF_CHARACTERS = 30_000


class Examination(BaseModel):
    holds: bool
    reason: Line = Field(description="The code or the requirement that confirms or refutes it")


async def cross_examine(context: StepContext, findings: list[Finding]) -> None:
    """Examine these findings, except blocking North Star actions, which no model may dismiss."""
    doubted = [finding for finding in findings if not finding.north_star]
    for at in range(0, len(doubted), AT_ONCE):
        await side_by_side(_examine(context, finding) for finding in doubted[at : at + AT_ONCE])


async def _examine(context: StepContext, finding: Finding) -> None:
    artifacts = context.artifacts
    inputs = {"intent": artifacts.intent, "requests": artifacts.requests, "finding": finding}
    base = await context.base_code()
    diff = await context.repository.diff(base, await context.code(), [finding.path])
    inputs |= {"diff": cut_middle(diff, DIFF_CHARACTERS)}
    examination = (await ask(context, AgentRequest("cross_examiner", Examination, inputs, seat=finding.id))).answer
    if not examination.holds:
        finding.status, finding.ruling = "dismissed", f"on cross-examination: {examination.reason}"
