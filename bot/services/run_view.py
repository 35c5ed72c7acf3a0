"""Reads from the store all that is needed to put a run into words."""

from bot.github.children import GitHubFamily
from bot.messages.run_view import RunView
from bot.services.service import Service
from bot.store.ids import ThreadKey
from bot.store.repositories import InstalledRepository
from bot.store.store import Store
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.runtime.children import child_runs


async def load_run_view(service: Service, run: Checkpoint, home: InstalledRepository | None = None) -> RunView:
    artifacts, home = (
        await service.runs.artifacts(run),
        home or await service.store.repositories.load(run.repository_id),
    )
    family = GitHubFamily(service.client(home), service.runs, run.repository_id)
    children = await child_runs(family, run, artifacts.campaign)
    return RunView(
        run=run,
        artifacts=artifacts,
        children=children,
        children_usd=await _cost_of(service, list(children.values())),
        manifest=service.manifest,
        usage=await service.store.spending.of_run(run),
        repository_url=home.repository.html_url,
        budget_cap_usd=service.settings.run_budget_cap_usd,
        delay=await delay_text(service.store, run),
    )


async def delay_text(store: Store, run: Checkpoint) -> str:
    """Why the run is not getting on, if it is not: a model call is held up, or no worker is free."""
    if reason := await store.calls.delay(run):
        return reason
    if position := await store.queue_positions.shown(run):
        return f"Queued for a sandbox: number {position.place} in line at {position.at:%H:%M} UTC."
    return ""


async def _cost_of(service: Service, runs: list[Checkpoint]) -> float:
    """With that of any children of their own."""
    below = [
        ThreadKey(run.repository_id, n) for run in runs for name, n in run.issues.items() if name.startswith("child")
    ]
    own = sum([(await service.store.spending.of_run(run)).cost_usd for run in runs])
    return own + (await _cost_of(service, await service.runs.load_many(below)) if below else 0)
