"""`/revise`: find the earliest thing that a request changes, so that only what follows from it is redone."""

import json
from typing import Literal

from pydantic import BaseModel, Field

from stages.framework.artifacts.markdown_sections import Line, Name
from stages.framework.artifacts.plan import PLAN
from stages.framework.artifacts.spec import SPEC
from stages.framework.artifacts.test_plan import PLANNED_FOR, TEST_PLAN
from stages.framework.engine.outcome import Outcome
from stages.framework.engine.params import CommandParams
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors.run_floors import check_floors
from stages.review.fix_tasks import next_task_number, requested_task

_TOO_LATE = "The children were approved just before that, so nothing has changed. Use `/revise` on a child's issue."


class Placement(BaseModel):
    target: Literal["spec", "plan", "tests", "code"]
    title: Line = Field(description="The request, as one imperative line")
    tasks: list[int] = Field(default=[], description="For `tests`: the tasks whose cases must change")
    files: list[Name] = Field(default=[], description="For `code`: the files to change")
    testable: bool = Field(default=False, description="For `code`: a new test would fail today and pass afterwards")


async def run(context: StepContext) -> Outcome:
    artifacts, params = context.artifacts, context.params(CommandParams)
    requested = artifacts.with_request(params.by, params.text)
    if context.route.is_campaign:  # the request is about the document of the next gate
        gate = next((step.gate for step in context.run.steps.values() if step.gate and not step.complete), None)
        return Outcome(gate, requested) if gate else Outcome("too_late", reply=_TOO_LATE)
    if PLAN not in artifacts or (context.route.quick and not artifacts.proof.tasks):
        return Outcome("spec", requested)

    async def accept(reply: AgentReply[Placement]) -> Outcome:
        placement = reply.answer
        if placement.target == "code" and artifacts.proof.tasks:
            outputs = requested | _with_task(context, placement)
            await check_floors(context.with_artifacts(outputs), ["tasks_buildable"])
            return Outcome("code", outputs)
        if placement.target == "spec" or context.route.quick:
            return Outcome("spec", requested)
        if placement.target == "tests" and PLANNED_FOR in artifacts:
            planned = json.loads(artifacts.text(PLANNED_FOR))
            kept = {
                task: made for task, made in planned.items() if placement.tasks and int(task) not in placement.tasks
            }
            return Outcome("tests", requested | {PLANNED_FOR: json.dumps(kept)})
        return Outcome("plan", requested)

    inputs = {
        "documents": artifacts.documents(SPEC, PLAN, TEST_PLAN),
        "built": artifacts.proof.numbers(),
        "request": params.text,
    }
    return await ask_until_accepted(context, AgentRequest("request_reader", Placement, inputs), accept)


def _with_task(context: StepContext, placement: Placement) -> dict[str, str]:
    """Return the plan with a task for the request added."""
    artifacts, params = context.artifacts, context.params(CommandParams)
    task = requested_task(
        artifacts,
        next_task_number(artifacts),
        fixes=context.step.id.upper(),
        title=placement.title,
        description=f"Make this change, which {params.by} has asked for:\n\n{params.text}",
        files=placement.files,
        testable=placement.testable,
    )
    return artifacts.with_tasks([*artifacts.plan.tasks, task])
