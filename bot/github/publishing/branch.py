"""Pushing the run's branch, and the copy of the run on its own ref."""

from datetime import UTC, datetime
from itertools import count

import structlog

from bot.github.publishing.desk import Desk
from bot.store.ledger import Bundles
from stages.config_file import InvalidConfig, load_config
from stages.engine.checkpoint import Branch, Checkpoint, State, WaitFor
from stages.engine.signals import Act, Interrupt, Pushed
from stages.floors.ladder.secrets import redacted
from stages.step.stops import parked
from stages.untrusted import code
from stages.workspace.git import GitError, PushRefused

log = structlog.get_logger()

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"


async def push_branch(desk: Desk) -> None:
    run, branch = desk.run, desk.run.branch
    if not branch or not _owes_a_push(run, branch):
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


def _owes_a_push(run: Checkpoint, branch: Branch) -> bool:
    if (
        not branch.writable
        or run.halt
        or run.state is State.CANCELLED
        or branch.head in (branch.pushed, branch.base_commit)
    ):
        return False
    # Nothing is created until there is something to show or to build.
    return bool(
        branch.name
        or run.waiting_steps(WaitFor.GATE)
        or run.has_completed("branch")
        or run.has_completed("fan_out")
        or not (run.step_of("branch") or run.step_of("fan_out"))
    )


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
    names = (template.format(issue=run.number, n=n) for n in count(run.attempt))
    name = next(name for name in names if not any(f"{ref}/".startswith(f"refs/heads/{name}/") for ref in taken))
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


async def push_run_ref(desk: Desk) -> None:
    """Written whenever the run pushes or stops. The run goes on without it if GitHub refuses such refs."""
    run, scene = desk.run, desk.scene
    if run.branch is None or run.route == "review":  # a fork's change is not copied into the repository
        return
    stopped = run.state is not State.ACTIVE or bool(run.waits())

    async def write() -> None:
        repository, ref = desk.forge.repository, f"refs/arcus/runs/{run.number}"
        audit = "".join(f"{entry.model_dump_json(exclude_none=True)}\n" for entry in await desk.service.runs.audit(run))
        texts = {**scene.dossier.publishable(), "audit.jsonl": audit}
        files = {name: redacted(desk.service.redact(text)).encode() for name, text in texts.items() if text}
        files["session-checkpoint.json"] = desk.service.redact(run.model_dump_json(indent=1)).encode()
        tree, parent = await repository.with_files(EMPTY_TREE, files), await desk.forge.fetch(ref)
        commit = await repository.commit(
            tree, [parent] if parent else [], f"Run {run.attempt}, version {run.version}\n", await desk.service.author()
        )
        await repository.push(await desk.forge.remote(), f"{commit}:{ref}")

    if stopped or (run.branch.pushed and desk.memory.get("copied at") != run.branch.pushed):
        content = (run.state, run.artifacts, run.branch.pushed, [wait.digest for wait in run.waits()])
        try:
            await desk.if_changed("copy", content, write)
        except GitError as error:
            log.warning("no copy of the run on GitHub", number=run.number, cause=str(error))
        await desk.remember("copied at", run.branch.pushed or "")
