"""`proof.json`: what Arcus itself saw of each task that the branch holds."""

from dataclasses import dataclass

from pydantic import BaseModel

from stages.framework.artifacts.outline import Line, Prose
from stages.framework.artifacts.plan import ProofKind
from stages.framework.artifacts.spec import Requirement, Spec
from stages.toolkit.base.formats import Format
from stages.toolkit.verify.result import Problem

PROOF = "proof.json"


class Evidence(BaseModel):
    """A test or a command, which passed after the change."""

    case: str = ""
    name: str
    requirements: list[str]
    before: str  # how it failed on the parent commit, or "" if it did not
    message: str = ""


class Discovery(BaseModel):
    """Work that a builder came across, and that is no part of its task."""

    title: Line
    description: Prose


class BuiltTask(BaseModel):
    number: int
    step: str
    title: str
    fingerprint: str  # of all that the task was built from
    kind: ProofKind
    requirements: list[str]
    fixes: list[str] = []
    before: str  # a tree
    after: str
    commit: str = ""  # on the branch, once the task is joined
    message: str
    summary: str
    files: list[str]
    witnesses: list[Evidence] = []
    changed_expectations: list[Problem] = []
    notes: list[str] = []  # from the spec check, for the reviewers
    discovered: list[Discovery] = []
    model: str


@dataclass(frozen=True)
class ProofRow:
    requirement: Requirement
    tasks: list[BuiltTask]
    witnesses: list[Evidence]

    @property
    def proved(self) -> bool:
        return any(witness.before for witness in self.witnesses)

    @property
    def kinds(self) -> set[ProofKind]:
        return {task.kind for task in self.tasks}


class Proof(BaseModel):
    format: Format = 1
    tasks: list[BuiltTask] = []

    def numbers(self) -> list[int]:
        return [task.number for task in self.tasks]

    def artifacts(self) -> dict[str, str]:
        return {PROOF: self.model_dump_json(indent=1)}

    def tests(self) -> list[str]:
        return [witness.name for task in self.tasks if task.kind == "test" for witness in task.witnesses]

    def rows(self, spec: Spec, retired: list[str]) -> list[ProofRow]:
        """One for each requirement. A retired test no longer passes on the branch, so it proves nothing."""
        rows = []
        for requirement in spec.requirements:
            tasks = [task for task in self.tasks if requirement.id in task.requirements]
            seen: dict[str, Evidence] = {}
            for witness in (w for task in tasks for w in task.witnesses if requirement.id in w.requirements):
                if witness.before or witness.name not in seen:  # one test may serve a Regression case as well
                    seen[witness.name] = witness
            rows.append(ProofRow(requirement, tasks, [w for name, w in seen.items() if name not in retired]))
        return rows
