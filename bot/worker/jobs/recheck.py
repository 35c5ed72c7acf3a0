"""Passes a hint to the ready runs that it concerns. Their publishers then look for themselves."""

import contextlib

from bot.github.client import segment
from bot.services.service import Service
from bot.store.ids import ThreadKey
from handlers.rechecks import Recheck
from stages.building.merge_base import conflicts_with
from stages.delivery.upkeep.obstacles import is_stewarded
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.signals import Act, Wake
from stages.toolkit.git.repository import GitError


async def stir_runs(service: Service, stir: Recheck) -> None:
    """A run that is not ready yet needs no hint: it looks when it becomes so."""
    if not await service.runs.any_pull_request(stir.repository.id):
        return
    home = await service.store.repositories.load(stir.repository.id)
    numbers = list(stir.pull_requests)
    if stir.base:
        numbers = [pull["number"] for pull in await service.client(home).list("pulls", base=stir.base, state="open")]
    elif stir.commit:
        numbers = [pull["number"] for pull in await service.client(home).list(f"commits/{segment(stir.commit)}/pulls")]
    found = [await service.runs.find(ThreadKey(stir.repository.id, number)) for number in numbers]
    runs = [run for run in found if run and is_stewarded(run)]
    if runs and stir.base:
        with contextlib.suppress(GitError):  # this worker may lack their commits, and then each looks for itself
            runs = await _in_conflict(service, runs, stir.base)
    for run in runs:
        await service.offer(ThreadKey.of(run), Wake(Act.by_nobody(f"stir:{stir.id}")))


async def _in_conflict(service: Service, runs: list[Checkpoint], base: str) -> list[Checkpoint]:
    """One fetch serves them all, so a busy base costs no request for each open pull request."""
    forge = await service.forge(runs[0].repository_id)
    tip = await forge.fetch_branch(base)
    return [run for run in runs if run.branch and await conflicts_with(forge.repository, run.branch, tip)]
