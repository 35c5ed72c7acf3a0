"""What changes no issue, yet can make work for the steward: a check that ends, and a base that moves."""

from typing import Any

import structlog

from bot.github.client import RepoClient
from bot.github.errors import GitHubError
from bot.services.service import Service
from bot.store.poll_cursors import CheckList
from bot.worker.jobs.recheck import stir_runs
from handlers.rechecks import Recheck
from stages.delivery.upkeep.obstacles import is_stewarded
from stages.framework.engine.checkpoint import Checkpoint, digest

log = structlog.get_logger()

AT_ONCE = 10  # of the newest, whose CI is still running, and as many of the others
_CHECK_LISTS: dict[CheckList, str] = {"check-runs": "check_runs", "status": "statuses"}
_NOT_FAILED = {None, "pending", "success", "neutral", "skipped"}


async def look_at_ready(service: Service) -> None:
    threads = await service.store.run_index.sample_ready(AT_ONCE)
    for run in filter(is_stewarded, await service.runs.load_many(threads)):
        try:
            await _look(service, run)
        except GitHubError as error:
            log.warning("pull request not polled", repository=run.repository_id, number=run.number, cause=str(error))


async def _look(service: Service, run: Checkpoint) -> None:
    assert run.branch and run.pull_request
    home = await service.store.repositories.load(run.repository_id)
    client = service.client(home)
    if await client.quota_is_low():
        return
    hint = Recheck(id="", installation_id=home.installation_id, repository=home.repository)
    base, cursors = run.branch.base, service.store.poll_cursors

    if found := await _if_changed(
        client, await cursors.branch_etag(run.repository_id, base), "commits", sha=base, per_page=1
    ):
        await stir_runs(service, hint.model_copy(update={"id": f"push:{found[1][0]['sha']}", "base": base}))
        await cursors.save_branch_etag(run.repository_id, base, found[0])
    for kind, key in _CHECK_LISTS.items():
        path = f"commits/{run.branch.pushed}/{kind}"
        if found := await _if_changed(client, await cursors.checks_etag(run, kind), path, key=key):
            results = {check["id"]: check.get("conclusion", check.get("state")) for check in found[1]}
            if set(results.values()) - _NOT_FAILED:
                update = {"id": f"checks:{digest(sorted(results.items()))[:16]}", "pull_requests": (run.pull_request,)}
                await stir_runs(service, hint.model_copy(update=update))
            await cursors.save_checks_etag(run, kind, found[0])


async def _if_changed(client: RepoClient, etag: str | None, path: str, **params: Any) -> tuple[str, list[Any]] | None:
    async for page in client.pages(path, etag=etag, **params):
        return page.etag or "", page.items
    return None
