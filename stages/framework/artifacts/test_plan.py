"""`test-plan.md`: the cases that each task's tests must cover."""

import re
from typing import Literal, Self

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from stages.framework.artifacts.markdown_sections import (
    Item,
    Line,
    Section,
    UnreadableArtifact,
    blocks,
    bullets,
    document,
    validated,
)
from stages.framework.artifacts.spec import RequirementId

TEST_PLAN = "test-plan.md"
PLANNED_FOR = "test-plan.json"  # the digest of each task when its cases were written
_CASE = r"\**([TF]\d{1,9})\**\s*\(([^,()]+)((?:,[^()]*)?)\)\s*[:：]\s*(.+)"


class Case(BaseModel):
    id: SkipJsonSchema[str] = ""
    task: int | None = Field(description="null for a Regression case that must hold after every task")
    kind: Literal["Happy Path", "Edge Case", "Error Case", "Regression"]
    requirements: list[RequirementId]
    text: Line = Field(description="The input and the exact result to expect")

    @property
    def new_behaviour(self) -> bool:
        return self.kind != "Regression"

    def render(self) -> str:
        return f"{self.id} ({', '.join([self.kind, *self.requirements])}): {self.text}"


class CasePlan(BaseModel):
    cases: list[Case]

    def of_task(self, number: int | None) -> list[Case]:
        return [case for case in self.cases if case.task == number]

    def joined_by(self, cases: list[Case]) -> "CasePlan":
        """Return a copy with these cases added, numbered on from the last."""
        last = max((int(case.id[1:]) for case in self.cases), default=0)
        numbered = [case.model_copy(update={"id": f"T{number}"}) for number, case in enumerate(cases, last + 1)]
        return CasePlan(cases=self.cases + numbered)

    def render(self) -> str:
        numbers = sorted({case.task for case in self.cases if case.task is not None})
        groups = [(f"Task {number}", self.of_task(number)) for number in numbers] + [("All Tasks", self.of_task(None))]
        listed = [blocks(f"### {title}", bullets(case.render() for case in cases)) for title, cases in groups]
        rows = [f"| {title} | {', '.join(case.id for case in cases) or 'none'} |" for title, cases in groups]
        matrix = "\n".join(["| Task | Cases |", "|---|---|", *rows])
        return document("Test plan", "", {"Cases": blocks(*listed), "Matrix": matrix})

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read the cases. The matrix is derived from them, so it is ignored."""
        _, sections = Section.of(text).parts(["Cases", "Matrix"])
        cases: dict[str, Case] = {}
        for section in sections["Cases"].split(3)[1]:
            heading = Item(section.line, section.title).match(r"all\s+tasks|task\s*(\d{1,4})\b.*", "### Task 1")
            for item in section.items(also_starts=r"T\d+\s*\("):
                case = _read_case(item, int(heading[1]) if heading[1] else None)
                if case.id in cases:
                    raise UnreadableArtifact(item.line, f"{case.id} stands twice")
                cases[case.id] = case
        return cls(cases=list(cases.values()))


def _read_case(item: Item, task: int | None) -> Case:
    key, kind, requirements, text = item.match(_CASE, "- T1 (Happy Path, R1): input and result").groups()
    values = {"id": key.upper(), "task": task, "kind": " ".join(kind.split()).title(), "text": text}
    return validated(Case, item.line, values | {"requirements": re.findall(r"[^\s,]+", requirements)})
