"""Have an independent reader find faults in the spec. Its author then revises it, and answers each point."""

from typing import Literal

from pydantic import BaseModel, Field

from stages.framework.artifacts.access import SPEC_REVIEW, STORY
from stages.framework.artifacts.markdown_sections import Line, bullets
from stages.framework.artifacts.spec import SPEC, Spec, SpecContent
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask, ask_until_accepted
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors.run_floors import check_outcome
from stages.framework.runtime.stops import Refused
from stages.planning.prompt_inputs import planning_inputs


class Point(BaseModel):
    kind: Literal["ambiguous", "untestable", "contradictory"]
    where: Line = Field(description="The requirement's id, or the section")
    text: Line = Field(description="The two readings, what no test could see, or what it contradicts")


class SpecReading(BaseModel):
    points: list[Point] = Field(max_length=12)


class PointResponse(BaseModel):
    point: int
    text: Line = Field(description="What you changed, or why it stands")


class RevisedSpec(SpecContent):
    responses: list[PointResponse]


async def run(context: StepContext) -> Outcome:
    artifacts = context.artifacts
    inputs = {"story": artifacts.text(STORY), "spec": artifacts.text(SPEC), "requests": artifacts.requests}
    reading = (await ask(context, AgentRequest("spec_reader", SpecReading, inputs))).answer
    points = {number: f"{point.where} is {point.kind}: {point.text}" for number, point in enumerate(reading.points, 1)}
    if not points:
        return Outcome(artifacts={SPEC_REVIEW: "The reader found nothing ambiguous, untestable or contradictory.\n"})

    async def accept(reply: AgentReply[RevisedSpec]) -> Outcome:
        responses = {response.point: response.text for response in reply.answer.responses}
        if missing := points.keys() - responses.keys():
            raise Refused(f"`responses` has nothing for point {min(missing)}.")
        spec = Spec(**dict(reply.answer), grounded_on=artifacts.spec.grounded_on)
        sides = bullets(f"**Reader:** {text}\n  - **Author:** {responses[number]}" for number, text in points.items())
        return await check_outcome(context, Outcome(artifacts={SPEC: spec.render(), SPEC_REVIEW: f"{sides}\n"}))

    revising = {"previous_spec": artifacts.text(SPEC), "may_be_small": False, "may_be_several": False, "points": points}
    return await ask_until_accepted(
        context, AgentRequest("spec_writer", RevisedSpec, await planning_inputs(context) | revising), accept
    )
