"""Chooses an approach, and cuts the work into tasks."""

from typing import Annotated

from pydantic import BeforeValidator, Field, OnErrorOmit

from stages.framework.artifacts.critique import render_action
from stages.framework.artifacts.north_star import Resolution
from stages.framework.artifacts.plan import PLAN, Plan
from stages.framework.artifacts.spec import SPEC
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.agent_calls import Brief, Reply, insist
from stages.framework.runtime.commits import commit_specs
from stages.framework.runtime.context import Context
from stages.framework.runtime.floors.registry import check_outcome
from stages.framework.runtime.stops import Refused
from stages.planning.prompt_inputs import keeping_fix_tasks, planning_inputs


class PlanAnswer(Plan):
    keep: list[int] = Field(
        default=[], description="When revising: the tasks that stay as they are. Do not repeat them"
    )


class GuidedPlanAnswer(PlanAnswer):
    # What is malformed is left out, so that its action stays unresolved.
    resolutions: Annotated[
        list[OnErrorOmit[Resolution]], BeforeValidator(lambda value: value if isinstance(value, list) else [])
    ] = Field(default=[])


async def run(context: Context) -> Outcome:
    dossier, critique = context.dossier, context.dossier.critique
    inputs = await planning_inputs(context) | {
        "spec": dossier.text(SPEC),
        "previous_plan": dossier.text(PLAN),
        "built": dossier.proof.numbers(),
        "reproduction": dossier.reproduction,
        "critique": critique,
        "actions": [render_action(action) for action in critique.unresolved_actions()],
    }

    async def judge(reply: Reply[PlanAnswer]) -> Outcome:
        artifacts = dossier.with_plan(keeping_fix_tasks(context, _whole(reply.answer, dossier.plan)))
        if isinstance(reply.answer, GuidedPlanAnswer):
            checked = critique.after_revision(reply.answer.resolutions, dossier.text(PLAN), artifacts[PLAN])
            artifacts |= checked.artifacts()
        planned = context.having(artifacts)
        head = await commit_specs(planned, "revise the plan" if PLAN in dossier else "add the spec and the plan")
        outcome = Outcome(artifacts=artifacts, head=head, open_questions=len(planned.dossier.open_questions))
        return await check_outcome(context, outcome)

    answer = GuidedPlanAnswer if critique.unresolved_actions() else PlanAnswer
    return await insist(context, Brief("planner", answer, inputs), judge)


def _whole(answer: PlanAnswer, previous: Plan) -> Plan:
    """Kept tasks are copied by code, so that no rewording makes a finished one look new."""
    if unknown := set(answer.keep) - {task.number for task in previous.tasks}:
        raise Refused(f"`keep` names Task {min(unknown)}, which the previous plan does not have.")
    keep = set(answer.keep) - {task.number for task in answer.tasks}
    kept = [task for task in previous.tasks if task.number in keep and not task.fixes]
    return answer.model_copy(update={"tasks": answer.tasks + kept})
