"""`proof.json`: the test results that Arcus observed for each task on the branch."""

from dataclasses import dataclass

from pydantic import BaseModel

from stages.framework.artifacts.markdown_sections import Line, Prose
from stages.framework.artifacts.plan import ProofKind
from stages.framework.artifacts.spec import Requirement, Spec
from stages.toolkit.base.formats import Format
from stages.toolkit.verify.result import Problem

PROOF = "proof.json"


class Evidence(BaseModel):
    """A test or a command that passed after the change, and how it did before."""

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
    """A finished task: its change, and the evidence for it."""

    number: int
    step: str
    title: str
    fingerprint: str  # of all that the task was built from
    kind: ProofKind
    requirements: list[str]
    fixes: list[str] = []
    before: str  # the trees without and with the change
    after: str
    commit: str = ""  # on the branch, once the task is joined
    message: str  # the commit's subject
    summary: str
    files: list[str]
    witnesses: list[Evidence] = []
    changed_expectations: list[Problem] = []
    notes: list[str] = []  # from the spec check, for the reviewers
    discovered: list[Discovery] = []
    model: str


@dataclass(frozen=True)
class ProofRow:
    """One requirement, with its tasks and its evidence."""

    requirement: Requirement
    tasks: list[BuiltTask]
    witnesses: list[Evidence]

    @property
    def proved(self) -> bool:
        """Whether some check failed before the change and passed after it."""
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
        """Return a row for each requirement. `retired` tests no longer pass on the branch, so they are left out."""
        rows = []
        for requirement in spec.requirements:
            tasks = [task for task in self.tasks if requirement.id in task.requirements]
            seen: dict[str, Evidence] = {}
            relevant = [each for task in tasks for each in task.witnesses if requirement.id in each.requirements]
            for witness in relevant:
                if witness.before or witness.name not in seen:  # one test may serve a Regression case as well
                    seen[witness.name] = witness
            rows.append(ProofRow(requirement, tasks, [w for name, w in seen.items() if name not in retired]))
        return rows
