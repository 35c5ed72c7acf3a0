"""What a run may know of its children."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Protocol

from stages.framework.artifacts.campaign import Campaign, Child
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.phase import Phase, phase_of

MAX_DEPTH = 3  # of children that prove compound themselves
ChildState = Literal["not started", "working", "waiting", "blocked", "ready", "delivered", "lost"]
_STATE_OF_PHASE: dict[Phase, ChildState] = {
    Phase.WORKING: "working",
    Phase.WAITING: "waiting",
    Phase.BLOCKED: "blocked",
    Phase.READY: "ready",
}


@dataclass(frozen=True)
class SubIssue:
    number: int
    title: str
    body: str
    labels: list[str]
    blocked_by: list[int]


class Children(Protocol):
    async def sub_issues(self, issue: int) -> list[SubIssue]:
        """The open ones."""

    async def runs(self, issues: Iterable[int]) -> dict[int, Checkpoint]: ...


def issue_of(run: Checkpoint, child: Child) -> int | None:
    return child.issue or run.issues.get(child.name)


async def child_runs(children: Children, run: Checkpoint, campaign: Campaign) -> dict[int, Checkpoint]:
    """By key. A run that was cancelled before this campaign began is none of its own."""
    issues = {child.key: issue for child in campaign.children if (issue := issue_of(run, child))}
    runs = await children.runs(issues.values())
    found = {key: runs[issue] for key, issue in issues.items() if issue in runs}
    return {key: own for key, own in found.items() if own.started_at >= run.started_at or child_state(own) != "lost"}


def child_state(run: Checkpoint | None) -> ChildState:
    if run is None:
        return "not started"
    if run.ended:
        return "delivered" if run.has_completed("deliver") or run.merged_early else "lost"
    phase = phase_of(run)
    if phase is Phase.READY and not all(wait.shown for wait in run.waits()):
        return "working"  # until people are told that it is ready, its last commits may not be pushed
    return _STATE_OF_PHASE[phase]


def undelivered(campaign: Campaign, runs: dict[int, Checkpoint]) -> list[Child]:
    return [child for child in campaign.wanted() if child_state(runs.get(child.key)) != "delivered"]
