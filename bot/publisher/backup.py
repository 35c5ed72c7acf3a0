"""Writing the signed copy of the run to its own ref."""

import json
import re
from collections.abc import Callable
from functools import partial

import structlog

from bot.github.backups import AUDIT, CHECKPOINT, REFS, checksums
from bot.publisher.context import PublishContext
from bot.store.ids import ThreadKey
from bot.store.runs import audit_line
from stages.framework.artifacts.images import file_of, is_image
from stages.framework.engine.checkpoint import State
from stages.framework.engine.properties import route_of
from stages.toolkit.base.formats import NewerFormat
from stages.toolkit.git.objects import EMPTY_TREE
from stages.toolkit.git.repository import GitError, PushRefused
from stages.toolkit.verify.secrets import redact_scanned

log = structlog.get_logger()

TRIES = 6
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')


async def push_backup(context: PublishContext) -> float | None:
    """Written whenever the run pushes or stops, and the run goes on without it. If git failed, when to try again."""
    run = context.run
    stopped = run.state is not State.ACTIVE or bool(run.waits())
    # A fork's change is not copied into the repository.
    if (
        run.branch is None
        or route_of(run).is_review
        or not (stopped or run.branch.pushed or "copy" in context.memory.digests)
    ):
        return None
    # It changes as the run goes on from a stop too, so that a restored run does not ask for an approval again.
    at_stop = stopped and (run.artifacts, [wait.digest for wait in run.waits()], context.view.usage, len(run.notices))
    content = (run.state, run.branch.pushed, run.options.budget_usd, context.signer.fingerprint, at_stop)
    try:
        await context.if_changed("copy", content, partial(_write, context))
    except GitError as error:
        failures = context.memory.backup_failures + 1
        context.memory.backup_failures = failures
        await context.save_memory()
        log.warning("no copy of the run on GitHub yet", number=run.number, cause=str(error))
        return failures**2 if failures < TRIES else None
    context.memory.backup_failures = 0
    await context.save_memory()
    return None


async def _write(context: PublishContext) -> None:
    thread, repository, files = ThreadKey.of(context.run), context.forge.repository, await _files(context)
    known = context.memory.backup_commit
    try:
        if not known or await repository.has(known):
            try:
                return await _push(context, files, known)
            except PushRefused as refusal:
                if not refusal.behind:
                    raise
        tip = await context.forge.fetch(f"{REFS}{thread.number}")
        there = tip and await context.signer.latest(repository, tip, thread)
        # It is there already if a push landed and the word of it was lost.
        if not there or (there.seal.key, there.seal.files) != (context.signer.fingerprint, checksums(files)):
            await _push(context, files, tip)
    except (PushRefused, NewerFormat) as error:
        log.warning("no copy of the run on GitHub", number=thread.number, cause=str(error))


async def _push(context: PublishContext, files: dict[str, bytes], parent: str | None) -> None:
    run, repository = context.run, context.forge.repository
    sealed = context.signer.sealed(ThreadKey.of(run), context.view.usage, files)
    tree, message = await repository.with_files(EMPTY_TREE, sealed), f"Run {run.attempt}, version {run.version}\n"
    commit = await repository.commit(tree, [parent] if parent else [], message, (await context.identity()).as_author)
    await context.forge.push(f"{commit}:{REFS}{run.number}")
    context.memory.backup_commit = commit
    await context.save_memory()


async def _files(context: PublishContext) -> dict[str, bytes]:
    def clean(text: str) -> str:
        return redact_scanned(context.redact(text))

    files = context.view.artifacts.publishable()
    for name, text in files.items():
        if not is_image(name):
            files[name] = within_json(text, clean) if name.endswith(".json") else clean(text)
    files[AUDIT] = within_json(
        "".join(f"{audit_line(e)}\n" for e in await context.store.runs.audit(context.run)), clean
    )
    files[CHECKPOINT] = within_json(context.run.model_dump_json(indent=1), context.redact)
    return {name: file_of(name, text) for name, text in files.items()}


def within_json(text: str, clean: Callable[[str], str]) -> str:
    """Redacts string by string, since a cut across several would leave a record that cannot be restored."""
    if clean(text) == text:
        return text
    return _JSON_STRING.sub(lambda string: json.dumps(clean(json.loads(string[0])), ensure_ascii=False), text)
