"""`critique.json`: the objections to a plan, and what became of them. `critique.md` is rendered from it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from pydantic import BaseModel

from stages.framework.artifacts.markdown_sections import bullets, document
from stages.framework.artifacts.north_star import Action, ActionResolution, why_unresolved
from stages.toolkit.base.formats import Format

CRITIQUE = "critique.json"
CRITIQUE_MD = "critique.md"
IDLE_ROUNDS = 2
REOPENINGS_BEFORE_TIEBREAK = 2
TIEBREAKS_PER_PLAN = 2

CritiqueVerdict = Literal["proceed", "iterate", "escalate"]


class Flag(BaseModel):
    """A critic's objection to the plan."""

    id: str
    lens: str
    blocking: bool
    title: str
    detail: str
    # Only a resolved flag can be reopened. A noted one was passed on to the gate unchecked.
    status: Literal["open", "resolved", "noted", "overruled", "waived"] = "open"
    reopened: int = 0
    ruling: str = ""

    def render(self) -> str:
        facts = f"{'blocking' if self.blocking else 'advisory'}, {self.status}"
        return f"{self.id} ({facts}): {self.title}. {self.detail} {self.ruling}".strip()


class Critique(BaseModel):
    """The state of the critique, over all of its rounds."""

    format: Format = 1
    heard: str = ""  # a digest of the revision that `course` is about
    requests: int = 0  # how many of people's requests that revision had taken in
    course: CritiqueVerdict = "proceed"  # the latest verdict
    reason: str = ""  # for the planner, or for a person
    rounds: list[list[str]] = []  # the blockers after each round, since the plan last passed or a person last spoke
    tiebreaks: int = 0
    flags: list[Flag] = []
    actions: list[Action] = []

    def open_flags(self) -> list[Flag]:
        return [flag for flag in self.flags if flag.status == "open"]

    def blocking_flags(self) -> list[Flag]:
        return [flag for flag in self.open_flags() if flag.blocking]

    def unresolved_actions(self) -> list[Action]:
        return [action for action in self.actions if action.unresolved]

    def blockers(self) -> list[str]:
        """Return the ids of the flags and North Star actions that block the plan."""
        return [flag.id for flag in self.blocking_flags()] + [action.id for action in self.unresolved_actions()]

    def after_revision(self, entries: Sequence[ActionResolution], before: str, after: str) -> "Critique":
        """Return a copy in which the actions that this revision of the plan dealt with are resolved."""
        critique = self.model_copy(deep=True)
        for action in critique.unresolved_actions():
            reason = why_unresolved(action, entries, before, after)
            if reason:
                action.ruling = f"Unresolved: {reason}."
            else:
                action.status, action.ruling = "resolved", ""
        return critique

    def lines(self) -> list[str]:
        return [*map(render_action, self.actions), *(flag.render() for flag in self.flags)]

    def waivers(self) -> list[str]:
        waived = [render_action(action) for action in self.actions if action.status == "waived"]
        return waived + [flag.render() for flag in self.flags if flag.status == "waived"]

    def artifacts(self) -> dict[str, str]:
        text = document("Critique", bullets(self.lines()) or "No flags.", {})
        return {CRITIQUE: self.model_dump_json(indent=1), CRITIQUE_MD: text}


def render_action(action: Action) -> str:
    facts = f"North Star question {action.question}, {action.type}, {action.category or 'other'}"
    weight = f"blocking, {action.status}" if action.blocks else "advisory"
    target = f"Target: {' '.join(action.target.split())}." if action.target.strip() else ""
    parts = [f"{action.id} ({facts}; {weight}): {action.concern}", f"Evidence: {action.evidence}", target]
    return " ".join(filter(None, [*parts, action.ruling]))


def stalled(rounds: Sequence[Sequence[str]]) -> bool:
    """Whether the last `IDLE_ROUNDS` rounds made no progress.

    A round makes progress if it clears a blocker that was never cleared before, so going in circles does not count.
    """
    cleared: set[str] = set()
    idle = 0
    for before, after in pairwise(rounds):
        gone = set(before) - set(after)
        made_progress = bool(gone - cleared) or not after
        idle = 0 if made_progress else idle + 1
        cleared |= gone
    return idle >= IDLE_ROUNDS
