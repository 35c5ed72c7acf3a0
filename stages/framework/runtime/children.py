"""Read the state of a campaign's children."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Protocol

from stages.framework.artifacts.campaign import Campaign, CampaignChild
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.phase import Phase, phase_of

MAX_DEPTH = 3  # levels of children that are themselves cut into children
ChildState = Literal["not started", "working", "waiting", "blocked", "ready", "delivered", "lost"]
_STATE_OF_PHASE: dict[Phase, ChildState] = {
    Phase.WORKING: "working",
    Phase.WAITING: "waiting",
    Phase.BLOCKED: "blocked",
    Phase.READY: "ready",
}


@dataclass(frozen=True)
class SubIssue:
    """A sub-issue that a person wrote."""

    number: int
    title: str
    body: str
    labels: list[str]
    blocked_by: list[int]


class Children(Protocol):
    """A step's access to sub-issues and their runs."""

    async def sub_issues(self, issue: int) -> list[SubIssue]:
        """Return the issue's open sub-issues."""

    async def runs(self, issues: Iterable[int]) -> dict[int, Checkpoint]:
        """Return the latest run of each of these issues that has one."""


def issue_of(run: Checkpoint, child: CampaignChild) -> int | None:
    """Return the number of a child's issue, once it has one."""
    return child.issue or run.issues.get(child.name)


async def child_runs(children: Children, run: Checkpoint, campaign: Campaign) -> dict[int, Checkpoint]:
    """Return the children's runs, by child key. One that began before the campaign and was lost is ignored."""
    issues = {child.key: issue for child in campaign.children if (issue := issue_of(run, child))}
    runs = await children.runs(issues.values())
    found = {key: runs[issue] for key, issue in issues.items() if issue in runs}
    return {key: own for key, own in found.items() if own.started_at >= run.started_at or child_state(own) != "lost"}


def child_state(run: Checkpoint | None) -> ChildState:
    """Return a child's state, as its campaign sees it."""
    if run is None:
        return "not started"
    if run.ended:
        return "delivered" if run.has_completed("deliver") or run.merged_early else "lost"
    phase = phase_of(run)
    if phase is Phase.READY and not all(wait.shown for wait in run.waits()):
        return "working"  # until people are told that it is ready, its last commits may not be pushed
    return _STATE_OF_PHASE[phase]


def undelivered(campaign: Campaign, runs: dict[int, Checkpoint]) -> list[CampaignChild]:
    """Return the children that the campaign still waits for."""
    return [child for child in campaign.wanted() if child_state(runs.get(child.key)) != "delivered"]
