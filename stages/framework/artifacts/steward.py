"""`steward.json`: what the steward has dealt with, and the replies and reruns that the publisher must make."""

from typing import Self

from pydantic import BaseModel

from stages.framework.artifacts.access import Artifacts
from stages.toolkit.base.formats import Format

STEWARD = "steward.json"


class ThreadAnswer(BaseModel):
    """A reply to post in a review thread."""

    thread: int  # its first comment
    comment: int  # the one that is answered
    text: str  # empty if no reply is needed
    task: int | None = None  # the reply waits until this task is built and pushed


class CiRerun(BaseModel):
    """A CI job to run again."""

    head: str
    name: str
    check: int


class StewardRecord(BaseModel):
    format: Format = 1
    unattended_fixes: int = 0
    answers: list[ThreadAnswer] = []
    reruns: list[CiRerun] = []
    settled: list[tuple[str, str]] = []  # the failures, by commit and name, that were fixed or reported

    @classmethod
    def of(cls, artifacts: Artifacts) -> Self:
        return cls.model_validate_json(artifacts.text(STEWARD) or "{}")

    def artifacts(self) -> dict[str, str]:
        return {STEWARD: self.model_dump_json(indent=1)}
