"""Reads from the store all that is needed to put a run into words."""

from bot.github.children import GitHubFamily
from bot.messages.run_view import RunView
from bot.services.service import Service
from bot.store.keys import ThreadKey
from bot.store.ledger import delay
from bot.store.runs import InstalledRepository
from bot.store.spending import spent
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.runtime.children import child_runs


async def load_run_view(service: Service, run: Checkpoint, home: InstalledRepository | None = None) -> RunView:
    artifacts, home = await service.runs.artifacts(run), home or await service.runs.home(run.repository_id)
    family = GitHubFamily(service.client(home), service.runs, run.repository_id)
    children = await child_runs(family, run, artifacts.campaign)
    return RunView(
        run=run,
        artifacts=artifacts,
        children=children,
        children_usd=await _cost_of(service, list(children.values())),
        manifest=service.manifest,
        usage=await spent(service.redis, run),
        repository_url=home.repository.html_url,
        budget_cap_usd=service.settings.run_budget_cap_usd,
        delay=await delay(service.redis, run),
    )


async def _cost_of(service: Service, runs: list[Checkpoint]) -> float:
    """With that of any children of their own."""
    below = [
        ThreadKey(run.repository_id, n) for run in runs for name, n in run.issues.items() if name.startswith("child")
    ]
    own = sum([(await spent(service.redis, run)).cost_usd for run in runs])
    return own + (await _cost_of(service, await service.runs.load_many(below)) if below else 0)
