"""The context that a stage is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from stages.framework.artifacts.access import Artifacts
from stages.framework.engine.checkpoint import Branch, Checkpoint, Step
from stages.framework.engine.manifest import Manifest, RigorRules, Route, Stage
from stages.framework.engine.outcome import Outcome
from stages.framework.engine.params import StepParams
from stages.framework.runtime.children import Children
from stages.framework.runtime.ports import Forge, Ledger
from stages.framework.runtime.saved_calls import SavedCalls
from stages.toolkit.agents.interface import Agent
from stages.toolkit.git.conventions import Conventions, read_conventions
from stages.toolkit.git.repository import Identity, Repository
from stages.toolkit.project.project import Project
from stages.toolkit.sandbox.workspace import Workspace

P = TypeVar("P", bound=StepParams)


@dataclass(frozen=True)
class StepContext:
    """A snapshot of the run, and the services that a stage may use."""

    run: Checkpoint
    step: Step
    artifacts: Artifacts
    manifest: Manifest
    repository: Repository
    workspace: Workspace  # sandboxed worktrees of the repository
    agent: Agent
    forge: Forge
    ledger: Ledger
    calls: SavedCalls
    children: Children
    author: Identity  # of the commits
    budget_cap_usd: float  # the most that the operator allows a run
    secrets: tuple[str, ...] = field(default=(), repr=False)  # the operator's, which no commit may hold
    blind: bool = False  # it holds tests that no builder may see, so none of its work or refusals is shared

    @property
    def branch(self) -> Branch:
        assert self.run.branch, "every route starts with the stage that plans the branch"
        return self.run.branch

    @property
    def rigor(self) -> RigorRules:
        return self.manifest.rigor[self.run.options.rigor]

    @property
    def route(self) -> Route:
        return self.manifest.route[self.run.route]

    @property
    def stage(self) -> Stage:
        return self.manifest.stage[self.step.stage]

    def params(self, kind: type[P]) -> P:
        """Return the step's parameters, which must be of this kind."""
        params = self.step.params
        assert isinstance(params, kind), f"the step {self.step.id} was not given {kind.__name__}"
        return params

    @property
    def consents(self) -> list[str]:
        """The existing tests, suppressions and thresholds that a person has agreed may change."""
        return self.artifacts.plan.changes_expectations + self.run.consents

    async def project(self) -> Project:
        """Open the repository's project, which installs its dependencies and runs its tests."""
        return await Project.open(self.workspace, self.branch.base_commit, self.artifacts.config)

    async def conventions(self) -> Conventions:
        return await read_conventions(self.repository, self.branch.base_commit)

    async def code(self, rev: str | None = None) -> str:
        """Return the tree of a revision, by default the head, without the run's spec files."""
        return await code_tree(self.repository, self.run, rev or self.branch.head)

    async def base_code(self) -> str:
        return await self.code(self.branch.base_commit)

    def after(self, outcome: Outcome) -> "StepContext":
        """Return the context as it would be with this outcome's artifacts and branch."""
        branch = outcome.branch or self.run.branch
        if branch and outcome.head:
            branch = branch.model_copy(update={"head": outcome.head})
        run = self.run.model_copy(update={"branch": branch})
        return replace(self, run=run, artifacts=self.artifacts.amended(outcome.artifacts))

    def consenting_to(self, more: Sequence[str]) -> "StepContext":
        """Return the context as it would be with consent to change these tests or rules too."""
        return replace(self, run=self.run.model_copy(update={"consents": [*self.run.consents, *more]}))

    def with_artifacts(self, artifacts: Mapping[str, str]) -> "StepContext":
        """Return the context as it would be with these artifacts stored."""
        return self.after(Outcome(artifacts=artifacts))


async def code_tree(repository: Repository, run: Checkpoint, rev: str) -> str:
    """Return a tree without the run's spec files. Proof is tied to this, so committing a spec voids none."""
    folder = run.options.spec_folder
    return await repository.without(rev, folder) if folder else await repository.tree(rev)
