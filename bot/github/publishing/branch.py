"""Pushing the run's branch."""

from datetime import UTC, datetime

from bot.branches import free_name, owes_a_push
from bot.github.publishing.desk import Desk
from bot.store.ledger import Bundles
from stages.config_file import InvalidConfig, load_config
from stages.engine.checkpoint import Branch
from stages.engine.signals import Act, Interrupt, Pushed
from stages.step.stops import parked
from stages.untrusted import code
from stages.workspace.git import PushRefused


async def push_branch(desk: Desk) -> None:
    run, branch = desk.run, desk.run.branch
    if not branch or not owes_a_push(run, branch):
        return
    name = branch.name if branch.name and branch.pushed else await claim_name(desk, branch)
    try:
        await desk.forge.repository.push(await desk.forge.remote(), f"{branch.head}:refs/heads/{name}")
    except PushRefused as refusal:
        theirs = refusal.behind and branch.pushed and await desk.forge.fetch_branch(name)
        if not theirs:
            advice = "If the name is the cause, set `branch` in `.github/arcus.toml`."
            raise parked(f"GitHub refused my push to {code(name)}. {advice}", refusal.reason) from None
        await desk.signal(Interrupt(Act(f"push-{theirs}-{branch.head}", "", datetime.now(UTC)), "pushed"))
        return
    await desk.note(Pushed(name, branch.head))
    await _drop_bundles(desk, branch.head)


async def claim_name(desk: Desk, branch: Branch) -> str:
    """The configuration is read afresh, so that changing `branch` and `/resume` gets past a ruleset."""
    forge, run = desk.forge, desk.run
    try:
        template = (
            await load_config(forge.repository, await forge.fetch_branch(forge.default_branch) or branch.base_commit)
        ).branch
    except InvalidConfig:
        template = desk.scene.dossier.config.branch
    taken = await forge.repository.remote_refs(
        await forge.remote(), f"refs/heads/{template.format(issue=run.number, n='*')}"
    )
    ours = taken.get(f"refs/heads/{branch.name}")
    if branch.name and ours and ours != branch.base_commit and await _is_part_of(desk, ours, branch):
        return branch.name  # the first push landed, and the word of it was lost
    name = free_name(template, run, taken)
    await desk.note(Pushed(name, None))
    return name


async def _is_part_of(desk: Desk, commit: str, branch: Branch) -> bool:
    repository = desk.forge.repository
    return await repository.has(commit) and await repository.is_ancestor(commit, branch.head)


async def _drop_bundles(desk: Desk, pushed: str) -> None:
    run, repository = desk.run, desk.forge.repository
    joined = {task.step for task in desk.scene.dossier.proof.tasks}
    unbuilt = run.has_open_spawned_steps

    async def spent(step: str, commit: str) -> bool:
        if step in joined or (run.has_completed("closure") and not unbuilt and step != "reproduce"):
            return True
        return await repository.has(commit) and await repository.is_ancestor(commit, pushed)

    await Bundles(desk.service.redis, run).drop(spent)
