"""The data that every message about a run is made from."""

from dataclasses import dataclass
from urllib.parse import quote

from stages.framework.artifacts.access import Artifacts
from stages.framework.engine.checkpoint import Checkpoint, WaitFor
from stages.framework.engine.manifest import Manifest
from stages.toolkit.agents.interface import Usage


@dataclass(frozen=True)
class RunView:
    run: Checkpoint
    artifacts: Artifacts
    manifest: Manifest
    usage: Usage
    repository_url: str | None  # None in a local checkout
    budget_cap_usd: float
    delay: str  # why the work is held up, such as a provider's outage, or empty
    children: dict[int, Checkpoint]  # a campaign's child runs, by the child's key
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
        """The URL of an artifact on the run's branch, if the branch has it."""
        run = self.run
        carried = run.options.spec_folder and artifact in self.artifacts.spec_files(run.route)
        if not (self.repository_url and carried and run.branch and run.branch.name):
            return None
        return f"{self.repository_url}/blob/{quote(run.branch.name)}/{quote(run.options.spec_folder)}/{artifact}"

    def links(self, *artifacts: str) -> str:
        return " · ".join(f"[{name}]({link})" for name in artifacts if (link := self.link(name)))
