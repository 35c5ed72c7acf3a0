"""Brings the branch into line with the plan: undoes the tasks that changed, and adds a step for each one it lacks."""

from stages.building.blind.commits import without_outdated_tests
from stages.building.tasks.assignment import fingerprint
from stages.framework.artifacts.plan import waves
from stages.framework.artifacts.proof import BuiltTask, Proof
from stages.framework.engine.outcome import NewStep, Outcome
from stages.framework.runtime.commits import commit_code, commit_specs
from stages.framework.runtime.context import Context
from stages.framework.runtime.stops import parked


async def run(context: Context) -> Outcome:
    dossier = context.dossier
    context = context.after(Outcome(head=await without_outdated_tests(context)))
    stale = _stale(context)
    for built in reversed(stale):
        context = context.after(Outcome(head=await _undo(context, built)))

    proof = Proof(tasks=[built for built in dossier.proof.tasks if built not in stale])
    # The code that a finding was about is gone, so its fix is not made again. What a person asked for is.
    obsolete = {built.number for built in stale if any(map(dossier.review.finding, built.fixes))}
    tasks = [task for task in dossier.plan.tasks if task.number not in obsolete]
    artifacts = proof.artifacts()
    if obsolete:
        artifacts |= dossier.with_tasks(tasks)

    owed = [task for task in tasks if task.number not in proof.numbers()]
    wave_of = waves(owed)
    steps = [NewStep({"task": str(task.number), "title": task.title}, wave_of[task.number]) for task in owed]
    return Outcome(
        artifacts=artifacts, steps=steps, head=await commit_specs(context.having(artifacts), "update the spec")
    )


def _stale(context: Context) -> list[BuiltTask]:
    """The built tasks that the plan no longer holds as they were, and those that were built on them."""
    planned = {task.number: task for task in context.dossier.plan.tasks}
    stale: list[BuiltTask] = []
    for built in context.dossier.proof.tasks:
        task = planned.get(built.number)
        if (
            task is None
            or fingerprint(context.dossier, task) != built.fingerprint
            or any(other.number in task.blocked_by or set(other.files) & set(built.files) for other in stale)
        ):
            stale.append(built)
    return stale


async def _undo(context: Context, built: BuiltTask) -> str:
    shown = context.run.with_signed_ids(built.commit)
    commit = built.commit if await context.repository.has(built.commit) else shown
    after, before = await context.code(commit), await context.code(f"{commit}^")
    tree = await context.repository.apply(after, before, await context.code())
    if tree is None:
        raise parked(f"Task {built.number} must be redone, but later edits overlap it. Revert {shown} and push.")
    return await commit_code(
        context, tree, "revert", f"undo task {built.number}", f"The plan changed. Undoes {built.commit}."
    )
