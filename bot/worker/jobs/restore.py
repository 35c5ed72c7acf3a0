"""A server that lost its disk picks a repository's runs up from their refs."""

import asyncio
import contextlib
from datetime import UTC, datetime, timedelta

import structlog
from pydantic import ValidationError

from bot.github.backups import AUDIT, CHECKPOINT, REFS, Copy
from bot.github.client import RepoClient
from bot.github.errors import GitHubUnavailable, tolerating
from bot.github.forge import GitHubForge
from bot.publisher.comments import Comments, ending_name
from bot.services.service import Service
from bot.store.ids import ThreadKey
from bot.store.locks import LockLost
from bot.store.repositories import InstalledRepository
from stages.delivery.merged import after_merge
from stages.framework.artifacts.access import Artifacts
from stages.framework.artifacts.images import text_of
from stages.framework.engine.checkpoint import AuditEntry, Checkpoint, digest
from stages.framework.engine.signals import Act, Cancel, Rejected, Restore, Steering
from stages.interrupts.restored import plan_restore
from stages.toolkit.base.formats import FORMAT, NewerFormat
from stages.toolkit.git.repository import GitError

log = structlog.get_logger()

_FETCHED = "refs/copies/"


class _Unsigned(Exception):
    pass


async def restore_runs(service: Service, home: InstalledRepository) -> None:
    """Returns once Redis knows every run of the repository. It looks once, and then costs one Redis command."""
    repository_id, backups = home.repository.id, service.store.backups
    # What this Arcus could not read, one that is newer or has more keys tries again.
    reader = digest(FORMAT, service.notary.fingerprints)

    async def restore_all() -> None:
        if not await backups.is_restored(repository_id, reader):
            await service.store.poll_cursors.first_contact(repository_id)
            await backups.mark_restored(repository_id, reader, completely=await _restore_all(service, home))

    while not await backups.is_restored(repository_id, reader):
        try:
            await service.store.locks.restoring(repository_id, restore_all)
        except LockLost:
            await asyncio.sleep(0.1)
        except GitError as error:
            raise GitHubUnavailable(0, str(error), retry_after=10) from error


async def sign_afresh(service: Service) -> None:
    """With a new key, the copies of the runs that have not ended are written again."""
    fingerprint = service.notary.fingerprint
    if await service.store.backups.signing_key() not in (None, fingerprint):
        async for thread in service.runs.threads():
            with contextlib.suppress(NewerFormat, ValidationError):  # or one record would stop every worker
                if (run := await service.runs.load(thread)) and not run.ended:
                    await service.runs.publish_later(thread)
    await service.store.backups.save_signing_key(fingerprint)


async def _restore_all(service: Service, home: InstalledRepository) -> bool:
    """False if a copy had to be left."""
    client, repository_id = service.client(home), home.repository.id
    threads = [ThreadKey(repository_id, number) for number in await _numbers(client)]
    if not threads:
        return True
    if not await service.store.repositories.find(repository_id):
        await service.store.repositories.save(home)
    forge = await service.forge(repository_id)
    await forge.repository.fetch(await forge.remote(), f"+{REFS}*:{_FETCHED}*")
    whole = True
    for thread in threads:
        try:
            await _restore(service, forge, thread)
        except (NewerFormat, _Unsigned, ValidationError) as error:
            log.error("run not restored", run=thread, cause=str(error))
            whole = False
    return whole


async def _numbers(client: RepoClient) -> list[int]:
    refs = []
    with tolerating(404, 409):  # 409: the repository is empty
        refs = await client.list(f"git/matching-refs/{REFS.removeprefix('refs/')}")
    names = (ref["ref"].removeprefix(REFS) for ref in refs)
    return [int(name) for name in names if name.isascii() and name.isdigit() and len(name) < 10]


async def _restore(service: Service, forge: GitHubForge, thread: ThreadKey) -> None:
    if await service.runs.exists(thread):
        return
    tip = await forge.repository.resolve(f"{_FETCHED}{thread.number}^{{commit}}")
    copy = tip and await service.notary.latest(forge.repository, tip, thread)
    if not copy:
        raise _Unsigned(
            "Its ref has no copy that this key signed for it. If the key is new, set ARCUS_EARLIER_KEYS_FILE."
        )
    run, at = Checkpoint.model_validate_json(copy.files[CHECKPOINT]), copy.seal.written_at
    if run.ended and datetime.now(UTC) - at > timedelta(days=service.settings.keep_days):
        await service.store.retention.save_remains(run, at)
        return
    signal = await _signal(service, forge, run, copy)
    await service.store.spending.restore(run, copy.seal.spent, forge.home.installation_id, at)
    with contextlib.suppress(Rejected):
        await (service.runs.apply if run.ended else service.signal)(thread, signal)
        log.info("run restored", run=thread, copy_of=at.isoformat())


async def _signal(service: Service, forge: GitHubForge, run: Checkpoint, copy: Copy) -> Restore:
    at = copy.seal.written_at
    audit = [AuditEntry.model_validate_json(line) for line in copy.files[AUDIT].splitlines()]
    texts = {name: text_of(name, copy.files[name]) for name in run.artifacts if name in copy.files}
    act = Act.by_nobody(f"restored-{at.timestamp()}")
    if run.ended:
        return Restore(run, at, texts, audit)
    if ending := await _ending(service, forge, run, act):
        return Restore(run, at, texts, audit, then=[ending])
    return plan_restore(Restore(run, at, texts, audit), Artifacts(texts), act)


async def _ending(service: Service, forge: GitHubForge, run: Checkpoint, act: Act) -> Steering | None:
    """The run may have ended since its copy was written, or a writer may have put an older copy back."""
    pull = run.pull_request and await forge.client.get_or_none(f"pulls/{run.pull_request}")
    if pull and pull["merged"]:
        return after_merge(run, act)
    issue = await forge.client.get_or_none(f"issues/{run.number}")
    if not issue or issue["state"] != "open":
        return Cancel(act, "the issue was closed")
    comments = Comments(service, forge.home)
    said = await comments.find(run.pull_request or run.number, ending_name(run.number, run.attempt))
    return Cancel(act, "it had ended before the server was restored") if said else None
