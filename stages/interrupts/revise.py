"""`/revise`: finds the earliest thing that a request changes, so that only what follows from that is redone."""

import json
from typing import Literal

from pydantic import BaseModel, Field

from stages.framework.artifacts.outline import Line, Name
from stages.framework.artifacts.plan import PLAN
from stages.framework.artifacts.spec import SPEC
from stages.framework.artifacts.test_plan import PLANNED_FOR, TEST_PLAN
from stages.framework.engine.outcome import Outcome
from stages.framework.engine.routes import is_campaign
from stages.framework.runtime.agent_calls import Brief, Reply, insist
from stages.framework.runtime.context import Context
from stages.framework.runtime.floors.registry import check_floors
from stages.review.fix_tasks import next_task_number, requested_task

_TOO_LATE = "The children were approved just before that, so nothing has changed. Use `/revise` on a child's issue."


class Placement(BaseModel):
    target: Literal["spec", "plan", "tests", "code"]
    title: Line = Field(description="The request, as one imperative line")
    tasks: list[int] = Field(default=[], description="For `tests`: the tasks whose cases must change")
    files: list[Name] = Field(default=[], description="For `code`: the files to change")
    testable: bool = Field(default=False, description="For `code`: a new test would fail today and pass afterwards")


async def run(context: Context) -> Outcome:
    dossier, params = context.dossier, context.step.params
    requested = dossier.with_request(params["by"], params["text"])
    if is_campaign(context.run.route):  # it is about the document that is being written or is on show
        gate = next((step.gate for step in context.run.steps.values() if step.gate and not step.complete), None)
        return Outcome(gate, requested) if gate else Outcome("too_late", reply=_TOO_LATE)
    if PLAN not in dossier or (context.quick and not dossier.proof.tasks):
        return Outcome("spec", requested)

    async def judge(reply: Reply[Placement]) -> Outcome:
        placement = reply.answer
        if placement.target == "code" and dossier.proof.tasks:
            artifacts = requested | _with_task(context, placement)
            await check_floors(context.having(artifacts), ["tasks_buildable"])
            return Outcome("code", artifacts)
        if placement.target == "spec" or context.quick:
            return Outcome("spec", requested)
        if placement.target == "tests" and PLANNED_FOR in dossier:
            planned = json.loads(dossier.text(PLANNED_FOR))
            kept = {
                task: made for task, made in planned.items() if placement.tasks and int(task) not in placement.tasks
            }
            return Outcome("tests", requested | {PLANNED_FOR: json.dumps(kept)})
        return Outcome("plan", requested)

    inputs = {
        "documents": dossier.documents(SPEC, PLAN, TEST_PLAN),
        "built": dossier.proof.numbers(),
        "request": params["text"],
    }
    return await insist(context, Brief("request_reader", Placement, inputs), judge)


def _with_task(context: Context, placement: Placement) -> dict[str, str]:
    dossier, params = context.dossier, context.step.params
    task = requested_task(
        dossier,
        next_task_number(dossier),
        fixes=context.step.id.upper(),
        title=placement.title,
        description=f"Make this change, which {params['by']} has asked for:\n\n{params['text']}",
        files=placement.files,
        testable=placement.testable,
    )
    return dossier.with_tasks([*dossier.plan.tasks, task])
