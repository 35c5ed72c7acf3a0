"""Keep a ready pull request mergeable. Each step deals with one thing: a conflict, else review threads, else CI."""

from stages.building.merge_base import conflicts_with, merge_base_in
from stages.delivery.upkeep.ci import handle_ci_failures
from stages.delivery.upkeep.obstacles import find_obstacles
from stages.delivery.upkeep.review_threads import answer_threads
from stages.framework.artifacts.markdown_sections import blocks, bullets
from stages.framework.artifacts.steward import StewardRecord
from stages.framework.engine.checkpoint import Branch, Origin, WaitFor
from stages.framework.engine.outcome import Handoff, Outcome
from stages.framework.engine.params import MergeParams
from stages.framework.runtime.context import StepContext
from stages.toolkit.base.untrusted import code

MAX_UNATTENDED_FIXES = 3


async def run(context: StepContext) -> Outcome:
    run, forge = context.run, context.forge
    if await _is_merged(context):
        return Outcome()
    if isinstance(context.step.params, MergeParams):
        return await _merge(context, context.step.params.base)
    # An earlier request may have sent the run back, and then the pull request is no longer ready.
    if any(not step.complete and step.stage != "deliver" for step in run.steps.values() if step.origin is Origin.ROUTE):
        return Outcome()
    obstacles = await find_obstacles(forge, context.repository, run, context.artifacts, context.author.name)
    if obstacles.conflict:
        return await _merge(context, context.branch.base)
    if not obstacles:
        return Outcome()

    if obstacles.threads:
        upkeep = await answer_threads(context, obstacles.threads)
    else:
        upkeep = await handle_ci_failures(context, obstacles.failures)
    if upkeep.tasks and await _is_merged(context):  # while the agent was reading
        return Outcome()
    if upkeep.tasks and upkeep.unattended:
        if upkeep.record.unattended_fixes >= MAX_UNATTENDED_FIXES:
            return _to_a_person(context, [task.description for task in upkeep.tasks])
        upkeep.record.unattended_fixes += 1
    return Outcome("fix" if upkeep.tasks else "done", upkeep.artifacts(context), reply=blocks(*upkeep.reports))


async def _is_merged(context: StepContext) -> bool:
    number = context.run.pull_request
    return bool(number and (await context.forge.fetch_pull_request(number)).merged)


async def _merge(context: StepContext, base: str) -> Outcome:
    record, before = StewardRecord.of(context.artifacts), context.branch
    conflicts = await conflicts_with(context.repository, before, await context.forge.fetch_branch(base))
    if conflicts and base == before.base:  # a change of base follows a person's merge, so it does not count
        if record.unattended_fixes >= MAX_UNATTENDED_FIXES:
            return _to_a_person(context, [f"Resolve the conflict with {code(base)}."])
        record.unattended_fixes += 1
    branch = await merge_base_in(context, base)
    if (branch.head, branch.base_commit) == (before.head, before.base_commit):
        return Outcome(branch=branch)
    artifacts = record.artifacts() if conflicts else await _review_kept(context, branch)
    return Outcome("merged", artifacts, head=branch.head, branch=branch)


async def _review_kept(context: StepContext, merged: Branch) -> dict[str, str]:
    """Carry the review over a merge without conflicts, so that only verification runs again."""
    review = context.artifacts.review
    if review.reviewed_tree != await context.code():
        return {}
    tree, base = await context.code(merged.head), await context.code(merged.base_commit)
    return review.model_copy(update={"reviewed_tree": tree, "reviewed_base": base}).artifacts()


def _to_a_person(context: StepContext, fixes: list[str]) -> Outcome:
    """Block the run after too many unattended fixes. The count restarts, since only a person can resume it."""
    record = StewardRecord.of(context.artifacts).model_copy(update={"unattended_fixes": 0})
    message = blocks(
        f"I have made {MAX_UNATTENDED_FIXES} fixes to this pull request unattended, and it needs another:",
        bullets(fixes),
        "Look at what I pushed. `/resume` lets me go on, or you can push the fix yourself.",
    )
    return Outcome(artifacts=record.artifacts(), handoff=Handoff(WaitFor.BLOCKED, message))
