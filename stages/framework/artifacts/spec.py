"""`grounded-spec.md`: the story as numbered requirements."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, StringConstraints, field_validator

from stages.framework.artifacts.markdown_sections import (
    Line,
    Prose,
    Section,
    UnreadableArtifact,
    bullets,
    document,
    field_lines,
    validated,
)
from stages.framework.artifacts.questions import MAX_QUESTIONS, Question, read_questions, write_questions

SPEC = "grounded-spec.md"
_LISTS = {"Seams": "seams", "Decisions": "decisions", "Assumptions": "assumptions", "Out of scope": "out_of_scope"}

RequirementId = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True, pattern=r"^[Rr]\d{1,4}$")]


class Requirement(BaseModel):
    id: RequirementId
    text: Line


# The part of the spec that an agent writes.
class SpecContent(BaseModel):
    title: Line = Field(description="Imperative, for the pull request")
    kind: Literal["feature", "bug", "refactor", "docs"]
    summary: Prose
    requirements: list[Requirement]
    seams: list[Line] = []
    decisions: list[Line] = []
    assumptions: list[Line] = []
    out_of_scope: list[Line] = []
    questions: list[Question] = Field(default=[], max_length=MAX_QUESTIONS)

    @field_validator("requirements")
    @classmethod
    def _ids_differ(cls, requirements: list[Requirement]) -> list[Requirement]:
        if len({requirement.id for requirement in requirements}) < len(requirements):
            raise ValueError("two requirements have the same id")
        return requirements


class Spec(SpecContent):
    """The spec, with its status and the commit that it was written against."""

    status: Literal["draft", "agreed"] = "draft"
    grounded_on: str = ""

    def texts(self, ids: list[str]) -> dict[str, str]:
        """Return the text of each of these requirements that exists, by id."""
        return {requirement.id: requirement.text for requirement in self.requirements if requirement.id in ids}

    def render(self) -> str:
        head = field_lines({"Status": self.status, "Kind": self.kind, "Grounded on": self.grounded_on})
        sections = {
            "Summary": self.summary,
            "Requirements": bullets(f"{requirement.id}: {requirement.text}" for requirement in self.requirements),
            **{title: bullets(getattr(self, name)) for title, name in _LISTS.items()},
            "Open questions": write_questions(self.questions, 1),
        }
        return document(self.title, head, sections)

    @classmethod
    def parse(cls, text: str) -> Self:
        head, sections = Section.of(text).parts(["Summary", "Requirements", *_LISTS, "Open questions"])
        fields, _ = head.fields(["Status", "Kind", "Grounded on"])
        values = {
            **{key.lower().replace(" ", "_"): item.text.lower() for key, item in fields.items()},
            **{name: sections[title].texts() for title, name in _LISTS.items()},
            "title": head.title,
            "summary": sections["Summary"].prose,
            "requirements": _read_requirements(sections["Requirements"]),
            "questions": read_questions(sections["Open questions"]),
        }
        return validated(cls, max(head.line, 1), values)


def _read_requirements(section: Section) -> list[Requirement]:
    found: dict[str, Requirement] = {}
    for item in section.items(also_starts=r"\**R\d+\**\s*[:：]"):
        key, text = item.match(r"\**(R\d+)\**\s*[:.)：](?:\*\*(?=\s))?\s*(.+)", "- R1: WHEN …, … SHALL …").groups()
        if key.upper() in found:
            raise UnreadableArtifact(item.line, f"{key.upper()} stands twice")
        found[key.upper()] = validated(Requirement, item.line, {"id": key, "text": text})
    return list(found.values())
