"""The copy of the run on its own ref."""

import structlog

from bot.github.publishing.desk import Desk
from stages.engine.checkpoint import State
from stages.floors.ladder.secrets import redacted
from stages.workspace.git import GitError

log = structlog.get_logger()

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"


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
