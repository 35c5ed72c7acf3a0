"""The result of one automatic check. Stored runs and reports call such a check a floor."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Self

from pydantic import BaseModel


class Verdict(StrEnum):
    PASS = "pass"
    REFUSE = "refuse"  # the change must be fixed
    ESCALATE = "escalate"  # cannot tell: a person must look
    SKIPPED = "skipped"  # not configured
    NOT_RUN = "not run"  # a command could check neither the base nor the change, and the summary says why


class Problem(BaseModel, frozen=True):
    """One thing that a check found."""

    message: str
    path: str | None = None
    line: int | None = None
    test: str | None = None
    before: str | None = None
    after: str | None = None
    needs_consent: bool = False  # can be right, if a person says so
    blocking: bool = True  # False once consented to, and for what is only reported

    @property
    def subject(self) -> str:
        """What a person names to consent to this."""
        return self.test or self.path or self.message

    def __str__(self) -> str:
        place = self.test or (f"{self.path}:{self.line}" if self.line else self.path)
        return f"{place}: {self.message}" if place else self.message


class FloorResult(BaseModel, frozen=True):
    """The verdict of one check, with its findings."""

    floor: str
    verdict: Verdict
    problems: tuple[Problem, ...] = ()
    summary: str = ""  # one line for people, such as "41 passed" or why it was skipped

    @classmethod
    def of(cls, floor: str, problems: Iterable[Problem], summary: str = "") -> Self:
        """A result that refuses if any problem blocks, and otherwise passes."""
        found = tuple(problems)
        verdict = Verdict.REFUSE if any(problem.blocking for problem in found) else Verdict.PASS
        return cls(floor=floor, verdict=verdict, problems=found, summary=summary)

    @classmethod
    def escalate(cls, floor: str, cause: str) -> Self:
        """A result that cannot tell, with the cause."""
        return cls(floor=floor, verdict=Verdict.ESCALATE, problems=(Problem(message=cause),))

    @property
    def blockers(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.blocking]
