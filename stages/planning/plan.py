"""Choose an approach, and cut the work into tasks."""

from typing import Annotated

from pydantic import BeforeValidator, Field, OnErrorOmit

from stages.framework.artifacts.critique import render_action
from stages.framework.artifacts.north_star import ActionResolution
from stages.framework.artifacts.plan import PLAN, Plan
from stages.framework.artifacts.spec import SPEC
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.commits import commit_specs
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors.run_floors import check_outcome
from stages.framework.runtime.stops import Refused
from stages.planning.prompt_inputs import keeping_fix_tasks, planning_inputs


class PlanAnswer(Plan):
    keep: list[int] = Field(
        default=[], description="When revising: the tasks that stay as they are. Do not repeat them"
    )


class NorthStarPlanAnswer(PlanAnswer):
    # A malformed entry is dropped, so that its action stays unresolved.
    resolutions: Annotated[
        list[OnErrorOmit[ActionResolution]], BeforeValidator(lambda value: value if isinstance(value, list) else [])
    ] = Field(default=[])


async def run(context: StepContext) -> Outcome:
    artifacts, critique = context.artifacts, context.artifacts.critique
    inputs = await planning_inputs(context) | {
        "spec": artifacts.text(SPEC),
        "previous_plan": artifacts.text(PLAN),
        "built": artifacts.proof.numbers(),
        "reproduction": artifacts.reproduction,
        "critique": critique,
        "actions": [render_action(action) for action in critique.unresolved_actions()],
    }

    async def accept(reply: AgentReply[PlanAnswer]) -> Outcome:
        outputs = artifacts.with_plan(keeping_fix_tasks(context, _with_kept_tasks(reply.answer, artifacts.plan)))
        if isinstance(reply.answer, NorthStarPlanAnswer):
            checked = critique.after_revision(reply.answer.resolutions, artifacts.text(PLAN), outputs[PLAN])
            outputs |= checked.artifacts()
        planned = context.with_artifacts(outputs)
        head = await commit_specs(planned, "revise the plan" if PLAN in artifacts else "add the spec and the plan")
        outcome = Outcome(artifacts=outputs, head=head, open_questions=len(planned.artifacts.open_questions))
        return await check_outcome(context, outcome)

    answer = NorthStarPlanAnswer if critique.unresolved_actions() else PlanAnswer
    return await ask_until_accepted(context, AgentRequest("planner", answer, inputs), accept)


def _with_kept_tasks(answer: PlanAnswer, previous: Plan) -> Plan:
    """Add the tasks named in `keep`. Code copies them, so that no rewording makes a finished task look new."""
    if unknown := set(answer.keep) - {task.number for task in previous.tasks}:
        raise Refused(f"`keep` names Task {min(unknown)}, which the previous plan does not have.")
    keep = set(answer.keep) - {task.number for task in answer.tasks}
    kept = [task for task in previous.tasks if task.number in keep and not task.fixes]
    return answer.model_copy(update={"tasks": answer.tasks + kept})
