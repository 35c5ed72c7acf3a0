"""Choose the cases for each task that is proved by test. After a revision, only changed tasks get new cases."""

import json

from stages.building.tasks.assignment import task_digest
from stages.framework.artifacts.plan import PLAN
from stages.framework.artifacts.spec import SPEC
from stages.framework.artifacts.test_plan import PLANNED_FOR, TEST_PLAN, CasePlan
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.commits import commit_specs
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors.run_floors import check_outcome


async def run(context: StepContext) -> Outcome:
    artifacts = context.artifacts
    tested = artifacts.plan.tested_tasks()
    digests = {str(task.number): task_digest(artifacts, task) for task in tested}
    planned_for = json.loads(artifacts.text(PLANNED_FOR) or "{}")
    wanted = [int(number) for number in digests if planned_for.get(number) != digests[number]]
    current = {task.number for task in tested} - set(wanted)
    kept = CasePlan(
        cases=[case for case in artifacts.cases.cases if case.task in current or (case.task is None and current)]
    )

    async def outcome(cases: CasePlan) -> Outcome:
        outputs = {TEST_PLAN: cases.render(), PLANNED_FOR: json.dumps(digests)}
        head = await commit_specs(context.with_artifacts(outputs), "agree the spec and plan the tests")
        return await check_outcome(context, Outcome(artifacts=outputs, head=head))

    async def accept(reply: AgentReply[CasePlan]) -> Outcome:
        return await outcome(kept.joined_by([case for case in reply.answer.cases if case.task not in current]))

    if not wanted:
        return await outcome(kept)
    inputs = {
        "spec": artifacts.text(SPEC),
        "plan": artifacts.text(PLAN),
        "tasks": wanted,
        "reproduction": artifacts.reproduction,
        "requests": artifacts.requests,
        "previous_cases": artifacts.text(TEST_PLAN),
    }
    return await ask_until_accepted(context, AgentRequest("test_planner", CasePlan, inputs), accept)
