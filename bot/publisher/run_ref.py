"""Writing the signed copy of the run to its own ref."""

import json
import re
from collections.abc import Callable
from functools import partial

import structlog

from bot.github.backups import AUDIT, CHECKPOINT, REFS, checksums
from bot.publisher.context import Desk
from bot.store.keys import ThreadKey
from bot.store.runs import audit_line
from stages.framework.artifacts.images import file_of, is_image
from stages.framework.engine.checkpoint import State
from stages.toolkit.base.formats import NewerFormat
from stages.toolkit.git.repository import GitError, PushRefused
from stages.toolkit.verify.secrets import redacted

log = structlog.get_logger()

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
TRIES = 6
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')


async def push_run_ref(desk: Desk) -> float | None:
    """Written whenever the run pushes or stops, and the run goes on without it. If git failed, when to try again."""
    run = desk.run
    stopped = run.state is not State.ACTIVE or bool(run.waits())
    # A fork's change is not copied into the repository.
    if run.branch is None or run.route == "review" or not (stopped or run.branch.pushed or "copy" in desk.memory):
        return None
    # It changes as the run goes on from a stop too, so that a restored run does not ask for an approval again.
    at_stop = stopped and (run.artifacts, [wait.digest for wait in run.waits()], desk.scene.usage, len(run.notices))
    content = (run.state, run.branch.pushed, run.options.budget_usd, desk.service.notary.fingerprint, at_stop)
    try:
        await desk.if_changed("copy", content, partial(_write, desk))
    except GitError as error:
        failures = int(desk.memory.get("copy failures") or 0) + 1
        await desk.remember("copy failures", str(failures))
        log.warning("no copy of the run on GitHub yet", number=run.number, cause=str(error))
        return failures**2 if failures < TRIES else None
    if desk.memory.get("copy failures"):
        await desk.remember("copy failures", "")
    return None


async def _write(desk: Desk) -> None:
    thread, repository, files = ThreadKey.of(desk.run), desk.forge.repository, await _files(desk)
    known = desk.memory.get("copy commit")
    try:
        if not known or await repository.has(known):
            try:
                return await _push(desk, files, known)
            except PushRefused as refusal:
                if not refusal.behind:
                    raise
        tip = await desk.forge.fetch(f"{REFS}{thread.number}")
        there = tip and await desk.service.notary.latest(repository, tip, thread)
        # It is there already if a push landed and the word of it was lost.
        if not there or (there.seal.key, there.seal.files) != (desk.service.notary.fingerprint, checksums(files)):
            await _push(desk, files, tip)
    except (PushRefused, NewerFormat) as error:
        log.warning("no copy of the run on GitHub", number=thread.number, cause=str(error))


async def _push(desk: Desk, files: dict[str, bytes], parent: str | None) -> None:
    run, repository = desk.run, desk.forge.repository
    sealed = desk.service.notary.sealed(ThreadKey.of(run), desk.scene.usage, files)
    tree, message = await repository.with_files(EMPTY_TREE, sealed), f"Run {run.attempt}, version {run.version}\n"
    commit = await repository.commit(tree, [parent] if parent else [], message, await desk.service.author())
    await desk.forge.push(f"{commit}:{REFS}{run.number}")
    await desk.remember("copy commit", commit)


async def _files(desk: Desk) -> dict[str, bytes]:
    def clean(text: str) -> str:
        return redacted(desk.service.redact(text))

    files = desk.scene.dossier.publishable()
    for name, text in files.items():
        if not is_image(name):
            files[name] = within_json(text, clean) if name.endswith(".json") else clean(text)
    files[AUDIT] = within_json("".join(f"{audit_line(e)}\n" for e in await desk.service.runs.audit(desk.run)), clean)
    files[CHECKPOINT] = within_json(desk.run.model_dump_json(indent=1), desk.service.redact)
    return {name: file_of(name, text) for name, text in files.items()}


def within_json(text: str, clean: Callable[[str], str]) -> str:
    """Redacts string by string, since a cut across several would leave a record that cannot be restored."""
    if clean(text) == text:
        return text
    return _JSON_STRING.sub(lambda string: json.dumps(clean(json.loads(string[0])), ensure_ascii=False), text)
