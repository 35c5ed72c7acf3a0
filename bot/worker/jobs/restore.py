"""Restores a repository's runs from their backups on GitHub, when Redis has lost them."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import structlog
from pydantic import ValidationError

from bot.github.backups import AUDIT, CHECKPOINT, REFS, Backup, BackupSigner
from bot.github.client import GitHubApp, RepoClient
from bot.github.errors import GitHubUnavailable, tolerating
from bot.github.forge import GitHubForge
from bot.publisher.comments import Comments, ending_name
from bot.services.dispatcher import Dispatcher
from bot.services.workspaces import Workspaces
from bot.store.ids import ThreadKey
from bot.store.locks import LockLost
from bot.store.repositories import InstalledRepository
from bot.store.store import Store
from stages.delivery.merged import after_merge
from stages.framework.artifacts.access import Artifacts
from stages.framework.artifacts.images import text_of
from stages.framework.engine.checkpoint import AuditEntry, Checkpoint, digest
from stages.framework.engine.signals import Act, Cancel, Rejected, Restore, Steering
from stages.interrupts.restored import plan_restore
from stages.toolkit.base.formats import FORMAT, NewerFormat
from stages.toolkit.git.process import GitError

log = structlog.get_logger()

_FETCHED = "refs/copies/"  # where the backups' refs are kept in the worker's clone


class _Unsigned(Exception):
    """A run's ref holds no backup that a trusted key has signed."""


@dataclass(frozen=True)
class Restorer:
    store: Store
    github: GitHubApp
    workspaces: Workspaces
    dispatcher: Dispatcher
    comments: Callable[[InstalledRepository], Comments]
    signer: BackupSigner
    keep_days: float

    async def restore(self, installed: InstalledRepository) -> None:
        """Return once Redis has every run of the repository. After the first time this costs one Redis command."""
        repository_id, backups = installed.repository.id, self.store.backups
        reader = digest(FORMAT, self.signer.fingerprints)

        async def restore_all() -> None:
            if not await backups.is_restored(repository_id, reader):
                await self.store.poll_cursors.first_contact(repository_id)
                await backups.mark_restored(repository_id, reader, completely=await self._restore_all(installed))

        while not await backups.is_restored(repository_id, reader):
            try:
                await self.store.locks.restoring(repository_id, restore_all)
            except LockLost:
                await asyncio.sleep(0.1)
            except GitError as error:
                raise GitHubUnavailable(0, str(error), retry_after=10) from error

    async def rewrite_backups_if_key_changed(self) -> None:
        """If the App has a new key, publish every live run, so that its backup is signed with that key."""
        runs, fingerprint = self.store.runs, self.signer.fingerprint
        if await self.store.backups.signing_key() not in (None, fingerprint):
            async for thread in runs.threads():
                with contextlib.suppress(NewerFormat, ValidationError):  # or one record would stop every worker
                    if (run := await runs.load(thread)) and not run.ended:
                        await runs.publish_later(thread)
        await self.store.backups.save_signing_key(fingerprint)

    async def _restore_all(self, installed: InstalledRepository) -> bool:
        """False if a backup had to be skipped."""
        repository_id = installed.repository.id
        numbers = await _numbers_with_backups(self.github.client(installed))
        if not numbers:
            return True
        if not await self.store.repositories.find(repository_id):
            await self.store.repositories.save(installed)
        forge = await self.workspaces.forge(repository_id)
        await forge.repository.fetch(await forge.remote(), f"+{REFS}*:{_FETCHED}*")
        complete = True
        for number in numbers:
            thread = ThreadKey(repository_id, number)
            try:
                await self._restore_run(forge, thread)
            except (NewerFormat, _Unsigned, ValidationError) as error:
                log.error("run not restored", run=thread, cause=str(error))
                complete = False
        return complete

    async def _restore_run(self, forge: GitHubForge, thread: ThreadKey) -> None:
        if await self.store.runs.exists(thread):
            return
        tip = await forge.repository.resolve(f"{_FETCHED}{thread.number}^{{commit}}")
        backup = await self.signer.latest(forge.repository, tip, thread) if tip else None
        if not backup:
            raise _Unsigned(
                "Its ref has no copy that this key signed for it. If the key is new, set ARCUS_EARLIER_KEYS_FILE."
            )
        run, written_at = Checkpoint.model_validate_json(backup.files[CHECKPOINT]), backup.seal.written_at
        if run.ended and datetime.now(UTC) - written_at > timedelta(days=self.keep_days):
            await self.store.retention.save_remains(run, written_at)
            return
        signal = await self._restore_signal(forge, run, backup)
        await self.store.spending.restore(run, backup.seal.spent, forge.installed.installation_id, written_at)
        with contextlib.suppress(Rejected):
            if run.ended:  # it needs no job
                await self.store.runs.apply(thread, signal)
            else:
                await self.dispatcher.send(thread, signal)
            log.info("run restored", run=thread, copy_of=written_at.isoformat())

    async def _restore_signal(self, forge: GitHubForge, run: Checkpoint, backup: Backup) -> Restore:
        written_at, files = backup.seal.written_at, backup.files
        audit = [AuditEntry.model_validate_json(line) for line in files[AUDIT].splitlines()]
        texts = {name: text_of(name, files[name]) for name in run.artifacts if name in files}
        if run.ended:
            return Restore(run, written_at, texts, audit)
        act = Act.by_nobody(f"restored-{written_at.timestamp()}")
        if ending := await self._ending_since_backup(forge, run, act):
            return Restore(run, written_at, texts, audit, then=[ending])
        return plan_restore(Restore(run, written_at, texts, audit), Artifacts(texts), act)

    async def _ending_since_backup(self, forge: GitHubForge, run: Checkpoint, act: Act) -> Steering | None:
        """The signal that ends the run, if GitHub shows that it has ended. A writer can put an older backup back."""
        pull = run.pull_request and await forge.client.get_or_none(f"pulls/{run.pull_request}")
        if pull and pull["merged"]:
            return after_merge(run, act)
        issue = await forge.client.get_or_none(f"issues/{run.number}")
        if not issue or issue["state"] != "open":
            return Cancel(act, "the issue was closed")
        comments = self.comments(forge.installed)
        if await comments.find(run.pull_request or run.number, ending_name(run.number, run.attempt)):
            return Cancel(act, "it had ended before the server was restored")
        return None


async def _numbers_with_backups(client: RepoClient) -> list[int]:
    refs = []
    with tolerating(404, 409):  # 409: the repository is empty
        refs = await client.list(f"git/matching-refs/{REFS.removeprefix('refs/')}")
    names = (ref["ref"].removeprefix(REFS) for ref in refs)
    return [int(name) for name in names if name.isascii() and name.isdigit() and len(name) < 10]
