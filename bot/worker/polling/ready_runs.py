"""Polls ready pull requests for a failed check or a base that has moved. Neither of those updates an issue."""

from dataclasses import dataclass
from functools import partial

import structlog

from bot.github.client import GitHubApp
from bot.github.errors import GitHubError
from bot.store.poll_cursors import CheckList
from bot.store.store import Store
from bot.worker.jobs.recheck import Rechecker
from handlers.rechecks import Recheck
from stages.delivery.upkeep.obstacles import is_stewarded
from stages.framework.engine.checkpoint import Checkpoint, digest

log = structlog.get_logger()

AT_ONCE = 10  # this many of the newest, whose CI is still running, and as many of the others
_CHECK_LISTS: dict[CheckList, str] = {"check-runs": "check_runs", "status": "statuses"}  # path, and key in the answer
_NOT_FAILED = {None, "pending", "success", "neutral", "skipped"}


@dataclass(frozen=True)
class ReadyRunsPoll:
    store: Store
    github: GitHubApp
    rechecker: Rechecker

    async def run(self) -> None:
        threads = await self.store.run_index.sample_ready(AT_ONCE)
        for run in filter(is_stewarded, await self.store.runs.load_many(threads)):
            try:
                await self._poll(run)
            except GitHubError as error:
                log.warning(
                    "pull request not polled", repository=run.repository_id, number=run.number, cause=str(error)
                )

    async def _poll(self, run: Checkpoint) -> None:
        assert run.branch and run.pull_request
        installed = await self.store.repositories.load(run.repository_id)
        client, cursors, base = self.github.client(installed), self.store.poll_cursors, run.branch.base
        if await client.quota_is_low():
            return
        recheck = partial(Recheck, installation_id=installed.installation_id, repository=installed.repository)

        etag = await cursors.branch_etag(run.repository_id, base)
        if page := await client.first_page_if_changed("commits", etag, sha=base, per_page=1):
            await self.rechecker.wake_runs(recheck(id=f"push:{page.items[0]['sha']}", base=base))
            await cursors.save_branch_etag(run.repository_id, base, page.etag)

        for checks, key in _CHECK_LISTS.items():
            etag = await cursors.checks_etag(run, checks)
            if page := await client.first_page_if_changed(f"commits/{run.branch.pushed}/{checks}", etag, key=key):
                results = {check["id"]: check.get("conclusion", check.get("state")) for check in page.items}
                if set(results.values()) - _NOT_FAILED:
                    name = f"checks:{digest(sorted(results.items()))[:16]}"
                    await self.rechecker.wake_runs(recheck(id=name, pull_requests=(run.pull_request,)))
                await cursors.save_checks_etag(run, checks, page.etag)
