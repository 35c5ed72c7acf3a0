"""`plan.md`: the approach, and the tasks into which the work is cut."""

import re
from collections.abc import Sequence
from graphlib import TopologicalSorter
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from stages.framework.artifacts import markdown_sections
from stages.framework.artifacts.markdown_sections import (
    Item,
    Line,
    Name,
    Prose,
    Section,
    UnreadableArtifact,
    blocks,
    bullets,
    validated,
)
from stages.framework.artifacts.questions import MAX_QUESTIONS, Question, read_questions, write_questions
from stages.framework.artifacts.spec import RequirementId
from stages.framework.artifacts.workflows import MAX_WORKFLOWS, Workflow, read_workflows, write_workflows

PLAN = "plan.md"
MAX_TASKS = 200
_CHANGES = "Existing tests and rules that change"
_WORKFLOWS = "Workflows for a person"
_LISTS = {"Approaches weighed": "alternatives", "Risks": "risks", "For a person": "for_a_person"}
_FIELDS = ["Requirements", "Files", "Blocked by", "Weight", "Proof", "Command", "Fixes"]

ProofKind = Literal["test", "unchanged", "command", "manual"]


class Task(BaseModel):
    number: int = Field(ge=1, le=9999)
    title: Line
    description: Prose
    requirements: list[RequirementId]
    files: list[Name] = Field(description="Every file that it creates or changes, tests included")
    blocked_by: list[int] = []
    weight: Literal["light", "medium", "heavy"] = "medium"
    proof: ProofKind = "test"
    command: Line | None = Field(default=None, description="Only for proof `command`")
    fixes: SkipJsonSchema[list[str]] = []  # the findings that a fix task answers

    @model_validator(mode="after")
    def _command_is_given(self) -> Self:
        if self.proof == "command" and not self.command:
            raise ValueError("a task proved by command must give the command")
        return self

    def render(self) -> str:
        values = [
            ", ".join(self.requirements) or "none",
            markdown_sections.write_names(self.files),
            ", ".join(map(str, self.blocked_by)) or "none",
            self.weight,
            self.proof,
            self.command and f"`{self.command}`",
            ", ".join(self.fixes),
        ]
        fields = markdown_sections.field_lines(dict(zip(_FIELDS, values, strict=True)))
        return blocks(f"### Task {self.number}: {self.title}", fields, self.description)


class Plan(BaseModel):
    approach: Prose
    alternatives: list[Line] = Field(default=[], description="Each approach that you rejected, and why")
    risks: list[Line] = []
    changes_expectations: list[Name] = Field(
        default=[], description="Existing tests, suppressions and thresholds that must change: test ids, files or globs"
    )
    for_a_person: list[Line] = Field(default=[], description="What must be done by hand")
    workflows: list[Workflow] = Field(
        default=[], max_length=MAX_WORKFLOWS, description="Workflows to add or change, which a person must commit"
    )
    tasks: list[Task] = Field(max_length=MAX_TASKS)
    questions: list[Question] = Field(default=[], max_length=MAX_QUESTIONS)

    @model_validator(mode="after")
    def _numbers_differ(self) -> Self:
        if len({task.number for task in self.tasks}) < len(self.tasks):
            raise ValueError("two tasks have the same number")
        return self

    def task(self, number: int) -> Task:
        return next(task for task in self.tasks if task.number == number)

    def tested_tasks(self) -> list[Task]:
        """Return the tasks that the test plan and the blind tests cover. A fix's cases come from its findings."""
        return [task for task in self.tasks if task.proof == "test" and not task.fixes]

    def files(self) -> set[str]:
        return {path for task in self.tasks for path in task.files}

    def render(self, first_question: int = 1) -> str:
        sections = {
            "Approach": self.approach,
            **{title: bullets(getattr(self, name)) for title, name in _LISTS.items()},
            _CHANGES: bullets(f"`{name}`" for name in self.changes_expectations),
            "Tasks": blocks(*(task.render() for task in self.tasks)),
            _WORKFLOWS: write_workflows(self.workflows),
            "Open questions": write_questions(self.questions, first_question),
        }
        return markdown_sections.document("Plan", "", sections)

    @classmethod
    def parse(cls, text: str) -> Self:
        _, sections = Section.of(text).parts(["Approach", *_LISTS, _CHANGES, "Tasks", _WORKFLOWS, "Open questions"])
        values = {
            **{name: sections[title].texts() for title, name in _LISTS.items()},
            "approach": sections["Approach"].prose,
            "changes_expectations": [
                name for text in sections[_CHANGES].texts() for name in markdown_sections.read_names(text)
            ],
            "tasks": _read_tasks(sections),
            "workflows": read_workflows(sections[_WORKFLOWS]),
            "questions": read_questions(sections["Open questions"]),
        }
        return validated(cls, sections["Tasks"].line, values)


def _read_tasks(sections: dict[str, Section]) -> list[Task]:
    for name, section in sections.items():
        strays = [part for part in section.split(3)[1] if name != "Tasks" and re.match(r"(?i)task\s*\d", part.title)]
        if strays:
            raise UnreadableArtifact(strays[0].line, "a task belongs under `## Tasks`")
    tasks: dict[int, Task] = {}
    for section in sections["Tasks"].split(3)[1]:
        task = _read_task(section)
        if task.number in tasks:
            raise UnreadableArtifact(section.line, f"Task {task.number} stands twice")
        tasks[task.number] = task
    return list(tasks.values())


def _read_task(section: Section) -> Task:
    heading = Item(section.line, section.title)
    number, title = heading.match(r"task\s*(\d{1,4})\s*[:.：–—-]\s*(.+)", "### Task 1: a title").groups()
    fields, description = section.fields(_FIELDS)
    values: dict[str, object] = {"number": int(number), "title": title, "description": description}
    values |= {"requirements": [], "files": []}
    for key, item in fields.items():
        values[key.lower().replace(" ", "_")] = _read_field(key, item)
        # Checked one by one, so that a fault is reported on its own line.
        validated(Task, item.line, {"command": "checked below"} | values)
    return validated(Task, section.line, values)


def _read_field(key: str, item: Item) -> object:
    if key == "Files":
        return markdown_sections.read_names(item.text)
    if key == "Command":
        return re.sub(r"^`(.*)`$", r"\1", item.text)
    if key in ("Weight", "Proof"):
        return item.text.strip("`. ").lower()
    words = [word.upper() for name in markdown_sections.read_names(item.text) for word in name.split()]
    return [word for word in words if word not in ("TASK", "TASKS", "AND")]


def waves(tasks: Sequence[Task]) -> dict[int, int]:
    """Return each task's wave, by its number. Tasks of one wave are built side by side.

    A task comes after its blockers, and never shares a wave with a task that changes the same file.
    """
    by_number = {task.number: task for task in tasks}
    blockers = {task.number: [number for number in task.blocked_by if number in by_number] for task in tasks}
    order = TopologicalSorter(blockers)
    order.prepare()
    wave_of: dict[int, int] = {}
    ready: list[int] = []
    wave = 0
    while order.is_active():
        ready = sorted([*ready, *order.get_ready()])
        files: set[str] = set()
        for number in ready:
            if files.isdisjoint(by_number[number].files):
                wave_of[number] = wave
                order.done(number)
            files.update(by_number[number].files)
        ready, wave = [number for number in ready if number not in wave_of], wave + 1
    return wave_of
