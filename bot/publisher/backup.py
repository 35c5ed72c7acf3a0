"""Writes a run's signed backup to its ref on GitHub. If that fails, the run goes on without one."""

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
    """Write the backup if the run has pushed, stopped or gone on. If git fails, returns when to try again."""
    run = context.run
    if run.branch is None or route_of(run).is_review:  # a fork's change is not copied into the repository
        return None
    has_stopped = run.state is not State.ACTIVE or bool(run.waits())
    if not (has_stopped or run.branch.pushed or "copy" in context.memory.digests):
        return None
    # This also changes when the run goes on from a stop, so that a restored run does not ask for an approval again.
    waits = [wait.digest for wait in run.waits()]
    at_stop = has_stopped and (run.artifacts, waits, context.view.usage, len(run.notices))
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


async def fetch_backup(context: PublishContext) -> str | None:
    """Fetch the run's backup ref, and return its commit."""
    return await context.forge.fetch(f"{REFS}{context.run.number}")


async def _write(context: PublishContext) -> None:
    files = await _files(context)
    try:
        if await _push_on_last_commit(context, files):
            return
        tip = await fetch_backup(context)
        if not (tip and await _is_backed_up(context, files, tip)):
            await _push(context, files, tip)
    except (PushRefused, NewerFormat) as error:
        log.warning("no copy of the run on GitHub", number=context.run.number, cause=str(error))


async def _push_on_last_commit(context: PublishContext, files: dict[str, bytes]) -> bool:
    """Push without fetching first. False if this worker lacks the last backup, or the ref has moved since."""
    last = context.memory.backup_commit
    if last and not await context.forge.repository.has(last):
        return False
    try:
        await _push(context, files, last)
    except PushRefused as refusal:
        if not refusal.behind:
            raise
        return False
    return True


async def _is_backed_up(context: PublishContext, files: dict[str, bytes], tip: str) -> bool:
    """Whether the ref has these files already, as it does when a push landed and its answer was lost."""
    backup = await context.signer.latest(context.forge.repository, tip, ThreadKey.of(context.run))
    return backup is not None and (backup.seal.key, backup.seal.files) == (context.signer.fingerprint, checksums(files))


async def _push(context: PublishContext, files: dict[str, bytes], parent: str | None) -> None:
    run, repository = context.run, context.forge.repository
    sealed = context.signer.sealed(ThreadKey.of(run), context.view.usage, files)
    tree, message = await repository.with_files(EMPTY_TREE, sealed), f"Run {run.attempt}, version {run.version}\n"
    commit = await repository.commit(tree, [parent] if parent else [], message, (await context.identity()).as_author)
    await context.forge.push(f"{commit}:{REFS}{run.number}")
    context.memory.backup_commit = commit
    await context.save_memory()


async def _files(context: PublishContext) -> dict[str, bytes]:
    """The backup's files, with secrets removed."""

    def clean(text: str) -> str:
        return redact_scanned(context.redact(text))

    files = context.view.artifacts.publishable()
    for name, text in files.items():
        if not is_image(name):
            files[name] = within_json(text, clean) if name.endswith(".json") else clean(text)
    audit = await context.store.runs.audit(context.run)
    files[AUDIT] = within_json("".join(f"{audit_line(entry)}\n" for entry in audit), clean)
    files[CHECKPOINT] = within_json(context.run.model_dump_json(indent=1), context.redact)
    return {name: file_of(name, text) for name, text in files.items()}


def within_json(text: str, clean: Callable[[str], str]) -> str:
    """Apply `clean` to each string in a JSON text. A redaction across several strings would break the JSON."""
    if clean(text) == text:
        return text
    return _JSON_STRING.sub(lambda string: json.dumps(clean(json.loads(string[0])), ensure_ascii=False), text)
