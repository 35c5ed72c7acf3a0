"""What the stages that write the spec and the plan share."""

from stages.framework.artifacts.access import CONTEXT_PACK, STORY
from stages.framework.artifacts.north_star import NORTH_STAR
from stages.framework.artifacts.plan import Plan
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import Refused


async def planning_inputs(context: StepContext) -> dict[str, object]:
    artifacts = context.artifacts
    return {
        "story": artifacts.text(STORY),
        "pack": artifacts.text(CONTEXT_PACK),
        "north_star": artifacts.text(NORTH_STAR),
        "requests": artifacts.requests,
        "survey": artifacts.survey,
        "rules": artifacts.config.prose_rules,
        "changelog": (await context.conventions()).changelog,
        "adopted_since": context.branch.base_commit if context.run.on_pull_request else None,
    }


def keeping_fix_tasks(context: StepContext, plan: Plan) -> Plan:
    """Add the fix tasks that are already built to a new plan, so that it does not undo them."""
    built = set(context.artifacts.proof.numbers())
    fixes = [task for task in context.artifacts.plan.tasks if task.fixes and task.number in built]
    if taken := {task.number for task in fixes} & {task.number for task in plan.tasks}:
        raise Refused(f"Task {min(taken)} is a fix that is already built. Give your task another number.")
    required = {requirement.id for requirement in context.artifacts.spec.requirements}
    kept = [task.model_copy(update={"requirements": [r for r in task.requirements if r in required]}) for task in fixes]
    return plan.model_copy(update={"tasks": sorted(plan.tasks + kept, key=lambda task: task.number)})
