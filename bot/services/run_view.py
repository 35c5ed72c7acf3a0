"""Loads all that the messages about a run are written from."""

from dataclasses import dataclass

from bot.github.children import GitHubChildren
from bot.github.client import GitHubApp
from bot.messages.run_view import RunView
from bot.store.ids import ThreadKey
from bot.store.store import Store
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.manifest import Manifest
from stages.framework.runtime.children import child_runs


@dataclass(frozen=True)
class RunViews:
    store: Store
    github: GitHubApp
    manifest: Manifest
    budget_cap_usd: float

    async def load(self, run: Checkpoint) -> RunView:
        installed = await self.store.repositories.load(run.repository_id)
        artifacts = await self.store.runs.artifacts(run)
        source = GitHubChildren(self.github.client(installed), self.store.runs, run.repository_id)
        children = await child_runs(source, run, artifacts.campaign)
        return RunView(
            run=run,
            artifacts=artifacts,
            children=children,
            children_usd=await self._cost_with_descendants(list(children.values())),
            manifest=self.manifest,
            usage=await self.store.spending.of_run(run),
            repository_url=installed.repository.html_url,
            budget_cap_usd=self.budget_cap_usd,
            delay=await delay_text(self.store, run),
        )

    async def _cost_with_descendants(self, runs: list[Checkpoint]) -> float:
        cost = 0.0
        children: list[ThreadKey] = []
        for run in runs:
            cost += (await self.store.spending.of_run(run)).cost_usd
            numbers = [number for name, number in run.issues.items() if name.startswith("child")]
            children += [ThreadKey(run.repository_id, number) for number in numbers]
        if children:
            cost += await self._cost_with_descendants(await self.store.runs.load_many(children))
        return cost


async def delay_text(store: Store, run: Checkpoint) -> str:
    """Why the run is not getting on, if it is not: a model call is held up, or no worker is free."""
    if reason := await store.calls.delay(run):
        return reason
    if position := await store.queue_positions.shown(run):
        return f"Queued for a sandbox: number {position.place} in line at {position.at:%H:%M} UTC."
    return ""
