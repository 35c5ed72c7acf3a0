"""Commit a wave's tasks to the branch in plan order, and check that the tests still pass together.

A task that conflicts with the others, or that fails beside them, is left out and built again.
"""

from stages.building.tasks.green import verify_tree
from stages.framework.artifacts.audit import citation
from stages.framework.artifacts.proof import BuiltTask, Proof
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.commits import commit_code, load_commits
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.earlier_code import has_earlier_code
from stages.framework.runtime.stops import Refused, enforce
from stages.toolkit.git.conventions import commit_kind


async def run(context: StepContext) -> Outcome:
    wave = [BuiltTask.model_validate_json(context.artifacts.text(f"{need}.json")) for need in context.step.needs]
    start = await context.code()
    await load_commits(context, *(task.after for task in wave))
    joined = await _stacked(context, sorted(wave, key=lambda task: task.number), start)
    while joined and not await _still_green(context, start, joined, wave):
        joined.pop()

    for task in joined:
        task.commit = await commit_code(context, task.after, _kind(context, task), task.message, _body(context, task))
        context = context.after(Outcome(head=task.commit))
    proof = Proof(tasks=context.artifacts.proof.tasks + joined)
    name = "done" if len(joined) == len(wave) else "redo"
    return Outcome(name, proof.artifacts(), head=context.branch.head)


async def _stacked(context: StepContext, wave: list[BuiltTask], tree: str) -> list[BuiltTask]:
    """Apply each task on top of those before it, leaving out any that conflicts."""
    stacked = []
    for task in wave:
        after: str | None = task.after
        if task.before != tree:
            movable = await has_earlier_code(context, task.before)
            after = await context.repository.apply(task.before, task.after, tree) if movable else None
        if after is None:
            await context.ledger.record("conflict", f"task {task.number} is redone on top of the others")
        else:
            stacked.append(task.model_copy(update={"before": tree, "after": after}))
            tree = after
    return stacked


async def _still_green(context: StepContext, start: str, joined: list[BuiltTask], wave: list[BuiltTask]) -> bool:
    """Whether the joined tasks pass together. A single task on an unchanged branch was checked already."""
    tree = joined[-1].after
    if len(joined) == 1 and any((task.before, task.after) == (start, tree) for task in wave):
        return True
    results, _ = await verify_tree(context, start, tree, Proof(tasks=joined).tests())
    try:
        enforce(results)
    except Refused as refusal:
        await context.ledger.record("conflict", f"task {joined[-1].number} is redone on top of the others. {refusal}")
        return False
    return True


def _kind(context: StepContext, task: BuiltTask) -> str:
    return "fix" if task.fixes else commit_kind(context.artifacts.spec.kind)


def _body(context: StepContext, task: BuiltTask) -> str:
    cited = f", for {', '.join(task.requirements)}" if task.requirements else ""
    return f"{task.summary}\n\n{citation(task.number, context.run.reference)}{cited}."
