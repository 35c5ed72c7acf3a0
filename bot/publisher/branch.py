"""Pushes the run's branch."""

from bot.base.branches import free_name, owes_a_push
from bot.publisher.context import PublishContext
from bot.publisher.refused_push import handle_refused_push
from bot.publisher.signed_commits import must_sign, push_signed
from stages.framework.engine.checkpoint import Branch
from stages.framework.engine.manifest import Trait
from stages.framework.engine.properties import has_completed, has_unbuilt_tasks, steps_with
from stages.framework.engine.signals import Pushed
from stages.framework.runtime.stops import NeedsPerson
from stages.toolkit.config.load import InvalidConfig, load_config
from stages.toolkit.git.repository import PushRefused


async def push_branch(context: PublishContext) -> None:
    run, branch = context.run, context.run.branch
    if not branch or not owes_a_push(run, branch) or has_completed(run, Trait.DELIVERS):  # no push follows the merge
        return
    name = branch.name if branch.name and branch.pushed else await choose_name(context, branch)
    try:
        pushed = await _push(context, branch, name)
    except PushRefused as refusal:
        await handle_refused_push(context, branch, name, refusal)
        return
    await context.record(Pushed(name, pushed))
    await _drop_bundles(context, branch.head, pushed)


async def _push(context: PublishContext, branch: Branch, name: str) -> str:
    """Push the head, signed if the repository requires that. Returns the commit that the branch then points at."""
    if await must_sign(context, branch):
        try:
            return await push_signed(context, branch, name)
        except NeedsPerson:
            # Once a person has been told and has resumed, the run goes on with unsigned commits.
            if context.run.signed or not context.memory.reported_unsigned:
                context.memory.reported_unsigned = True
                await context.save_memory()
                raise
    try:
        await context.forge.push(f"{branch.head}:refs/heads/{name}")
    except PushRefused as refusal:
        if "verified signatures" not in refusal.reason:
            raise
        return await push_signed(context, branch, name)
    context.memory.must_sign = False
    await context.save_memory()
    return branch.head


async def choose_name(context: PublishContext, branch: Branch) -> str:
    """Choose the branch's name, and record it in the run.

    The configuration is read again, so that changing `branch` and saying `/resume` gets past a ruleset.
    """
    forge, run = context.forge, context.run
    try:
        tip = await forge.fetch_branch(forge.default_branch)
        config = await load_config(forge.repository, tip or branch.base_commit)
    except InvalidConfig:
        config = context.view.artifacts.config
    taken = await forge.remote_refs(f"refs/heads/{config.branch.format(issue=run.number, n='*')}")
    pushed = taken.get(f"refs/heads/{branch.name}")
    if branch.name and pushed and pushed != branch.base_commit and await _is_part_of(context, pushed, branch):
        return branch.name  # an earlier push landed, and the run was never told
    name = free_name(config.branch, run, taken)
    await context.record(Pushed(name, None))
    return name


async def _is_part_of(context: PublishContext, commit: str, branch: Branch) -> bool:
    repository = context.forge.repository
    if commit in context.run.signed.values():
        return True
    return await repository.has(commit) and await repository.is_ancestor(commit, branch.head)


async def _drop_bundles(context: PublishContext, head: str, pushed: str) -> None:
    """Delete the saved bundles of commits that are now on GitHub, or that the run no longer needs."""
    run, repository = context.run, context.forge.repository
    joined = {task.step for task in context.view.artifacts.proof.tasks}
    finished = has_completed(run, Trait.FINISHES_WORK) and not has_unbuilt_tasks(run)
    kept = {step.id for step in steps_with(run, Trait.KEEPS_WORK)}

    async def is_obsolete(step: str, commit: str) -> bool:
        if commit == head and head != pushed:  # a step may just have started from it, not from its signed copy
            return False
        commit = run.signed.get(commit, commit)
        if step in joined or (finished and step not in kept):
            return True
        return await repository.has(commit) and await repository.is_ancestor(commit, pushed)

    await context.store.bundles.drop(run, is_obsolete)
