"""All that is needed to put a run into words."""

from dataclasses import dataclass
from urllib.parse import quote

from bot.jobs.service import Service
from bot.store.keys import ThreadKey
from bot.store.ledger import delay
from bot.store.spending import spent
from stages.agents.interface import Usage
from stages.campaign.family import child_runs
from stages.documents.dossier import Dossier
from stages.engine.checkpoint import Checkpoint, WaitFor
from stages.engine.manifest import Manifest


@dataclass(frozen=True)
class Scene:
    run: Checkpoint
    dossier: Dossier
    manifest: Manifest
    usage: Usage
    repository_url: str
    budget_cap_usd: float
    delay: str
    children: dict[int, Checkpoint]  # by key
    children_usd: float

    @property
    def ready(self) -> bool:
        return bool(self.run.waiting_steps(WaitFor.MERGE))

    @property
    def cost(self) -> str:
        if self.usage.priced:
            return f"${self.usage.cost_usd:.2f}"
        return f"{self.usage.input_tokens + self.usage.output_tokens:,} tokens (the model has no known price)"

    def link(self, artifact: str) -> str | None:
        """To the file on the branch, if the branch carries it."""
        run = self.run
        if not (
            run.options.spec_folder and run.branch and run.branch.name and artifact in self.dossier.carried(run.route)
        ):
            return None
        return f"{self.repository_url}/blob/{quote(run.branch.name)}/{quote(run.options.spec_folder)}/{artifact}"

    def links(self, *artifacts: str) -> str:
        return " · ".join(f"[{name}]({link})" for name in artifacts if (link := self.link(name)))


async def load_scene(service: Service, run: Checkpoint) -> Scene:
    dossier = await service.runs.dossier(run)
    children = await child_runs(await service.family(run.repository_id), run, dossier.campaign)
    return Scene(
        run=run,
        dossier=dossier,
        children=children,
        children_usd=await _cost_of(service, list(children.values())),
        manifest=service.manifest,
        usage=await spent(service.redis, run),
        repository_url=(await service.runs.home(run.repository_id)).repository.html_url,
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
