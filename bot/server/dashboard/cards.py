"""A run at a glance: where it stands, what it needs and what it has cost."""

from dataclasses import dataclass
from datetime import datetime

from bot.store.dashboard import DashboardData
from bot.store.ids import RunId
from handlers.events import RepositoryInfo
from stages.framework.engine.checkpoint import Checkpoint, State, Status, Step, WaitFor
from stages.framework.engine.graph import main_steps
from stages.framework.engine.manifest import Manifest, Trait
from stages.framework.engine.params import TaskParams
from stages.framework.engine.phase import Phase, phase_of
from stages.framework.engine.properties import has_completed
from stages.toolkit.agents.interface import Usage

_NEEDS = {
    WaitFor.BLOCKED: "Fix the cause, then resume",
    WaitFor.BUDGET: "Raise the budget",
    WaitFor.CONSENT: "Consent to a changed test or rule",
    WaitFor.DECISION: "Decide on the findings",
    WaitFor.MERGE: "Merge the pull request",
}


def title_of(step: Step, manifest: Manifest) -> str:
    if step.gate:
        return f"The {step.gate.replace('_', ' ')} gate"
    stage = manifest.stage.get(step.stage)
    declared = stage.title.replace("`", "") if stage else ""
    title = declared or step.stage.replace("_", " ").capitalize()
    if isinstance(step.params, TaskParams):
        return f"{title} {step.params.task}: {step.params.title}"
    return title


@dataclass(frozen=True)
class Card:
    run: Checkpoint
    repository: RepositoryInfo | None  # None once Arcus has forgotten it
    usage: Usage
    since: datetime  # when it entered its phase
    manifest: Manifest

    @property
    def url(self) -> str:
        return f"/runs/{RunId.of(self.run)}"

    @property
    def name(self) -> str:
        return f"{self.repository.full_name if self.repository else self.run.repository_id}#{self.run.number}"

    @property
    def conversation_url(self) -> str | None:
        """The pull request or issue on which Arcus comments."""
        thread = f"pull/{self.run.pull_request}" if self.run.pull_request else f"issues/{self.run.number}"
        return f"{self.repository.html_url}/{thread}" if self.repository else None

    @property
    def standing(self) -> str:
        if self.run.state is State.ACTIVE:
            return phase_of(self.run)
        return "delivered" if has_completed(self.run, Trait.DELIVERS) else self.run.state

    @property
    def need(self) -> str:
        """What a person should do, if anything."""
        if phase_of(self.run) in (Phase.WORKING, Phase.ENDED):
            return ""
        if self.run.state is State.PAUSED:
            return "Resume or cancel it"
        awaited = {wait.waits_for for wait in self.run.waits()}
        gates = [step.gate for step, _ in self.run.waiting_steps(WaitFor.GATE) if step.gate]
        if gates and phase_of(self.run) is Phase.WAITING:
            only_asks = gates[0] in self.manifest.gate and self.manifest.gate[gates[0]].waits == "never"
            return "Answer the questions" if only_asks else f"Approve the {gates[0].replace('_', ' ')}"
        return next(words for kind, words in _NEEDS.items() if kind in awaited)

    @property
    def doing(self) -> str:
        steps = [step for step in self.run.steps.values() if step.status is Status.IN_PROGRESS or step.open_wait]
        return ", ".join(title_of(step, self.manifest) for step in steps) or "Queued"

    @property
    def progress(self) -> float:
        steps = main_steps(self.run)
        return round(sum(step.complete for step in steps) / max(len(steps), 1), 2)


async def load_cards(data: DashboardData, manifest: Manifest, ids: list[RunId]) -> list[Card]:
    """A card for each run that still exists."""
    return [
        Card(each.run, each.installed.repository if each.installed else None, each.usage, each.since, manifest)
        for each in await data.summaries(ids)
    ]
