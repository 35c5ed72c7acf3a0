"""Wakes the ready runs that a push, a check or a review concerns. Their publishers then see what has changed."""

import contextlib
from dataclasses import dataclass

from bot.github.client import GitHubApp, segment
from bot.services.dispatcher import Dispatcher
from bot.services.workspaces import Workspaces
from bot.store.ids import ThreadKey
from bot.store.repositories import InstalledRepositories
from bot.store.runs import Runs
from handlers.rechecks import Recheck
from stages.building.merge_base import conflicts_with
from stages.delivery.upkeep.obstacles import is_stewarded
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.signals import Act, Wake
from stages.toolkit.git.process import GitError


@dataclass(frozen=True)
class Rechecker:
    runs: Runs
    repositories: InstalledRepositories
    github: GitHubApp
    workspaces: Workspaces
    dispatcher: Dispatcher

    async def wake_runs(self, recheck: Recheck) -> None:
        """A run that is not ready yet is left alone: it checks everything when it becomes ready."""
        repository_id = recheck.repository.id
        if not await self.runs.any_pull_request(repository_id):
            return
        numbers = await self._pull_requests(recheck)
        found = [await self.runs.find(ThreadKey(repository_id, number)) for number in numbers]
        runs = [run for run in found if run and is_stewarded(run)]
        if runs and recheck.base:
            with contextlib.suppress(GitError):  # this worker may lack their commits, and then all are woken
                runs = await self._in_conflict(runs, recheck.base)
        for run in runs:
            await self.dispatcher.offer(ThreadKey.of(run), Wake(Act.by_nobody(f"stir:{recheck.id}")))

    async def _pull_requests(self, recheck: Recheck) -> list[int]:
        client = self.github.client(await self.repositories.load(recheck.repository.id))
        if recheck.base:
            pulls = await client.list("pulls", base=recheck.base, state="open")
        elif recheck.commit:
            pulls = await client.list(f"commits/{segment(recheck.commit)}/pulls")
        else:
            return list(recheck.pull_requests)
        return [pull["number"] for pull in pulls]

    async def _in_conflict(self, runs: list[Checkpoint], base: str) -> list[Checkpoint]:
        """The runs that conflict with their base. One fetch serves all, so a busy base costs no request for each."""
        forge = await self.workspaces.forge(runs[0].repository_id)
        tip = await forge.fetch_branch(base)
        return [run for run in runs if run.branch and await conflicts_with(forge.repository, run.branch, tip)]
