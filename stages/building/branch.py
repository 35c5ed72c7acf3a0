"""Make the branch match the plan: undo the tasks that have changed, and spawn a step for each one that is missing."""

from stages.building.blind.commits import without_outdated_tests
from stages.building.tasks.assignment import fingerprint
from stages.framework.artifacts.plan import waves
from stages.framework.artifacts.proof import BuiltTask, Proof
from stages.framework.engine.outcome import NewStep, Outcome
from stages.framework.engine.params import TaskParams
from stages.framework.runtime.commits import commit_code, commit_specs
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import blocked


async def run(context: StepContext) -> Outcome:
    artifacts = context.artifacts
    context = context.after(Outcome(head=await without_outdated_tests(context)))
    stale = _stale(context)
    for built in reversed(stale):
        context = context.after(Outcome(head=await _undo(context, built)))

    proof = Proof(tasks=[built for built in artifacts.proof.tasks if built not in stale])
    # An undone fix for a finding is dropped, as the code that it fixed is gone. A person's request is built again.
    obsolete = {built.number for built in stale if any(map(artifacts.review.finding, built.fixes))}
    tasks = [task for task in artifacts.plan.tasks if task.number not in obsolete]
    written = proof.artifacts()
    if obsolete:
        written |= artifacts.with_tasks(tasks)

    missing = [task for task in tasks if task.number not in proof.numbers()]
    wave_of = waves(missing)
    steps = [NewStep(TaskParams(task=task.number, title=task.title), wave_of[task.number]) for task in missing]
    return Outcome(
        artifacts=written, steps=steps, head=await commit_specs(context.with_artifacts(written), "update the spec")
    )


def _stale(context: StepContext) -> list[BuiltTask]:
    """Return the built tasks that the plan has changed or dropped, and those that were built on them."""
    planned = {task.number: task for task in context.artifacts.plan.tasks}
    stale: list[BuiltTask] = []
    for built in context.artifacts.proof.tasks:
        task = planned.get(built.number)
        if (
            task is None
            or fingerprint(context.artifacts, task) != built.fingerprint
            or any(other.number in task.blocked_by or set(other.files) & set(built.files) for other in stale)
        ):
            stale.append(built)
    return stale


async def _undo(context: StepContext, built: BuiltTask) -> str:
    """Commit the reverse of a task, and return the new head."""
    shown = context.run.with_signed_ids(built.commit)
    commit = built.commit if await context.repository.has(built.commit) else shown
    after, before = await context.code(commit), await context.code(f"{commit}^")
    tree = await context.repository.apply(after, before, await context.code())
    if tree is None:
        raise blocked(f"Task {built.number} must be redone, but later edits overlap it. Revert {shown} and push.")
    return await commit_code(
        context, tree, "revert", f"undo task {built.number}", f"The plan changed. Undoes {built.commit}."
    )
