"""Questions for a person, as the spec, the plan and a campaign's brief hold them."""

import re
from collections.abc import Sequence
from string import ascii_lowercase

from pydantic import BaseModel, Field, field_validator
from pydantic.json_schema import SkipJsonSchema

from stages.framework.artifacts.markdown_sections import Line, Section, blocks, bullets, validated

MAX_QUESTIONS = 7
_RECOMMENDED = " (recommended)"
_MARK = re.compile(r"(?i)\((recommended)\)$")


class Option(BaseModel):
    text: Line
    recommended: bool = False

    @field_validator("text")
    @classmethod
    def _unmarked(cls, text: str) -> str:
        """Rewrite a trailing "(recommended)", which would read back as the recommendation's mark."""
        return _MARK.sub(r"[\1]", text)


class Question(BaseModel):
    text: Line
    options: list[Option] = Field(min_length=2, max_length=6)
    reason: Line = Field(description="Why you recommend that option")
    answer: SkipJsonSchema[Line | None] = None  # set once the question is settled

    def lettered(self) -> dict[str, Option]:
        return dict(zip(ascii_lowercase, self.options, strict=False))

    @property
    def recommendation(self) -> str:
        return next((option.text for option in self.options if option.recommended), "")


def write_questions(questions: Sequence[Question], first_number: int) -> str:
    parts = []
    for number, question in enumerate(questions, first_number):
        lines = [
            f"{letter}: {option.text}{_RECOMMENDED if option.recommended else ''}"
            for letter, option in question.lettered().items()
        ]
        lines.append(f"Reason: {question.reason}")
        if question.answer:
            lines.append(f"Answer: {question.answer}")
        parts += [f"### Q{number}: {question.text}", bullets(lines)]
    return blocks(*parts)


def read_questions(section: Section) -> list[Question]:
    return [_read_question(part) for part in section.split(3)[1]]


def _read_question(section: Section) -> Question:
    values: dict[str, object] = {"text": re.sub(r"(?i)^Q\d+\s*[:.：]\s*", "", section.title)}
    options = []
    for item in section.items():
        key, text = item.match(r"([a-z]|reason|answer)\s*[:.)：]\s*(.+)", "- a: an option").groups()
        if len(key) > 1:
            values[key.lower()] = text
        else:
            bare, marks = _MARK.subn("", text)
            options.append({"text": bare, "recommended": marks > 0})
    return validated(Question, section.line, values | {"options": options})
