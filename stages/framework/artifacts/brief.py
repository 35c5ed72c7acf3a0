"""A campaign's brief: what the interview has settled so far. `brief.md` is rendered from `brief.json`."""

from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints
from pydantic.json_schema import SkipJsonSchema

from stages.framework.artifacts.markdown_sections import Line, Prose, bullets, document
from stages.framework.artifacts.questions import MAX_QUESTIONS, Question, write_questions
from stages.toolkit.base.untrusted import fenced

BRIEF = "brief.json"
BRIEF_MD = "brief.md"
DESIGN = "design.md"
PRP = "prp.md"

ScenarioId = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True, pattern=r"^[SsRr]\d{1,4}$")]


class Scenario(BaseModel):
    id: ScenarioId = Field(description="S1, S2, …")
    given: Line
    when: Line
    then: Line

    @property
    def text(self) -> str:
        return f"Given {self.given}, when {self.when}, then {self.then}"


class Brief(BaseModel):
    summary: Prose = ""
    decisions: list[Line] = []
    in_scope: list[Line] = []
    out_of_scope: list[Line] = []
    decomposition: list[Line] = Field(default=[], description="The likely slices, a line each")
    scenarios: list[Scenario] = []
    questions: list[Question] = Field(default=[], max_length=MAX_QUESTIONS)
    round: SkipJsonSchema[int] = 0

    def artifacts(self) -> dict[str, str]:
        gherkin = [f"Scenario: {s.id}\n  Given {s.given}\n  When {s.when}\n  Then {s.then}" for s in self.scenarios]
        sections = {
            "Decisions": bullets(self.decisions),
            "In scope": bullets(self.in_scope),
            "Out of scope": bullets(self.out_of_scope),
            "Decomposition": bullets(self.decomposition),
            "Scenarios": fenced("\n\n".join(gherkin), "gherkin"),
            "Open questions": write_questions(self.questions, 1),
        }
        return {BRIEF: self.model_dump_json(indent=1), BRIEF_MD: document("Brief", self.summary, sections)}
