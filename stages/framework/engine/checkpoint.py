"""The stored state of a run. Only `transition` changes it."""

import hashlib
import re
from datetime import datetime
from enum import StrEnum
from typing import Self

from pydantic import BaseModel, model_validator

from stages.framework.engine.manifest import GATE_PREFIX
from stages.framework.engine.params import NO_OPTIONS, NO_PARAMS, StartOptions, StepParams
from stages.toolkit.base.formats import Format

# The first release stored no `merged_early`, only this reason.
_FIRST_RELEASE_MERGED_EARLY = "the pull request was merged before I had finished with it"


def digest(*parts: object) -> str:
    """Return the SHA-256 of these values, in hexadecimal."""
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()


class Status(StrEnum):
    """How far one step has come."""

    PENDING = "pending"
    IN_PROGRESS = "in_progress"
    AWAITING_HANDOFF = "awaiting_handoff"
    COMPLETE = "complete"
    NEEDS_REWORK = "needs_rework"


class State(StrEnum):
    """Whether a run is under way."""

    ACTIVE = "active"
    PAUSED = "paused"
    CANCELLED = "cancelled"
    FINISHED = "finished"


class Origin(StrEnum):
    """How a step came to be in its run."""

    ROUTE = "route"
    SPAWNED = "spawned"  # added by another step's outcome
    INTERRUPT = "interrupt"  # added by a person; all else stands still until it is complete
    ASIDE = "aside"  # added by a person; nothing waits for it


class WaitFor(StrEnum):
    """What must happen for a wait to end."""

    GATE = "gate"
    CONSENT = "consent"  # to a change of an existing test or rule
    DECISION = "decision"  # on whether a loop goes round again
    BLOCKED = "repair"  # a fault stops the run until a person fixes it
    BUDGET = "budget"
    MERGE = "merge"
    CHILDREN = "children"  # other runs, and not a person


class Shown(BaseModel):
    """When people could first read about a wait.

    GitHub's clock counts whole seconds, so the comment's id breaks ties.
    """

    at: datetime
    comment_id: int = 0
    opened_pull_request: bool = False  # then whatever is written on that pull request came later


class Wait(BaseModel):
    """Why a step, or the whole run, has stopped."""

    waits_for: WaitFor
    digest: str  # of what the wait shows
    opened_in: int  # the checkpoint's version; tells two waits with the same content apart
    message: str = ""
    grants: list[str] = []  # what an approval consents to
    bound_reached: bool = False  # a loop has gone round as often as it may
    shown: Shown | None = None
    deadline: datetime | None = None  # when the recommendation is taken, unless a person speaks

    @property
    def id(self) -> str:
        """The short id that people give to `/approve`."""
        return self.digest[:6]


class Step(BaseModel):
    """One occurrence of a stage or a gate in a run."""

    id: str
    stage: str
    origin: Origin = Origin.ROUTE
    needs: list[str] = []  # the ids of the steps that must be complete first
    params: StepParams = NO_PARAMS
    status: Status = Status.PENDING
    attempt: int = 0
    lease: str | None = None  # held by the worker that is running it
    lapses: int = 0  # how many workers stopped while running it
    began_on: str | None = None  # the branch's head when its work began
    outcome: str | None = None
    inputs: dict[str, str] = {}  # the digests of the artifacts that it read, or that a gate shows
    outputs: dict[str, str] = {}  # the digests of the artifacts that it wrote
    wait: Wait | None = None  # open while the step awaits a handoff; kept while an interrupt sets it aside
    started_at: datetime | None = None
    ended_at: datetime | None = None

    @property
    def gate(self) -> str | None:
        """The gate's name, if this step is a gate."""
        return self.stage.removeprefix(GATE_PREFIX) if self.stage.startswith(GATE_PREFIX) else None

    @property
    def complete(self) -> bool:
        return self.status is Status.COMPLETE

    @property
    def open_wait(self) -> Wait | None:
        return self.wait if self.status is Status.AWAITING_HANDOFF else None


class Approval(BaseModel):
    """The record that a gate was passed, and for which content."""

    gate: str
    digest: str
    by: str  # a login, or "" where the mode or silence passed the gate
    baseline: dict[str, str]  # the digests of the approved artifacts


class Options(BaseModel):
    """The settings in force for a run, taken from its start options and the repository's configuration."""

    mode: str = "gated"
    rigor: str = "full"
    north_star_critical: bool = False
    stop_after: list[str] | None = None
    budget_usd: float = 20
    spec_folder: str = ""  # where the branch carries this run's artifacts, if it does


class Branch(BaseModel):
    """The run's branch, and the base that it goes into."""

    base: str
    base_commit: str
    head: str  # what the branch should point at; the publisher pushes it
    name: str | None = None  # chosen at the first push, unless the run adopted a pull request
    pushed: str | None = None  # the head on the forge
    writable: bool = True


class Notice(BaseModel):
    """A step's reply to the person who caused it."""

    id: str
    text: str
    thread: int | None = None


class Checkpoint(BaseModel):
    """The whole state of one run."""

    format: Format = 1
    repository_id: int
    number: int
    attempt: int = 1
    version: int = 0  # counts the transitions
    title: str
    route: str
    started_by: str
    started_at: datetime
    state: State = State.ACTIVE
    ended_because: str = ""
    merged_early: bool = False  # it was cancelled because a person merged its pull request before anything was built
    requested: StartOptions = NO_OPTIONS
    options: Options = Options()
    steps: dict[str, Step] = {}
    steps_made: dict[str, int] = {}  # by stage, so that no id is used twice
    loops: dict[str, int] = {}  # by stage: how many times in a row it has sent the run back
    halt: Wait | None = None  # blocks the whole run, for a cause outside any step
    optional_gates: list[str] = []  # see `OutcomeRule.optional_gates`
    open_questions: int = 0
    artifacts: dict[str, str] = {}  # name to digest
    approvals: list[Approval] = []
    consents: list[str] = []  # the existing tests and rules that a person has agreed may change
    notices: list[Notice] = []
    branch: Branch | None = None
    signed: dict[str, str] = {}  # by commit of the run's: the forge's signed copy of it
    pull_request: int | None = None
    issues: dict[str, int] = {}  # those that the run has filed, by its own name for each
    acts_seen: list[str] = []  # the ids of the acts that were applied
    heard_until: datetime | None = None  # of a restored run: acts before this time were applied by the lost run

    @model_validator(mode="after")
    def _fill_in_merged_early(self) -> Self:
        if "merged_early" not in self.model_fields_set:
            self.merged_early = self.ended_because == _FIRST_RELEASE_MERGED_EARLY
        return self

    @property
    def ended(self) -> bool:
        return self.state in (State.CANCELLED, State.FINISHED)

    @property
    def name(self) -> str:
        """The run's name in its branch and its spec folder: the issue's number, or a local run's name."""
        return self.requested.name or str(self.number)

    @property
    def reference(self) -> str:
        """How commit messages refer to the run."""
        return self.requested.name or f"#{self.number}"

    @property
    def on_pull_request(self) -> bool:
        """Whether the run was started on a pull request and not on an issue."""
        return self.pull_request == self.number

    @property
    def parent(self) -> int | None:
        """The issue of the run that delegated to this one."""
        return self.requested.parent

    def has_heard(self, act: str, at: datetime) -> bool:
        """Whether this act was applied already, here or in the run that this one was restored from."""
        return act in self.acts_seen or (self.heard_until is not None and at < self.heard_until)

    def remains(self, heard_until: datetime) -> "Checkpoint":
        """Return what is kept of an expired run: enough to number the next attempt and to ignore old acts."""
        kept = {"repository_id", "number", "attempt", "version", "route", "started_at", "state"}
        return Checkpoint(**self.model_dump(include=kept), title="", started_by="", heard_until=heard_until)

    def step_of(self, stage: str) -> Step | None:
        """Return the latest step of a stage."""
        return next((step for step in reversed(self.steps.values()) if step.stage == stage), None)

    def has_completed(self, stage: str) -> bool:
        step = self.step_of(stage)
        return step is not None and step.complete

    def has_made(self, commit: str) -> bool:
        """Whether the run made this commit itself, so that a push of it can be ignored."""
        branch = self.branch
        return branch is not None and commit in (branch.pushed, branch.head, *self.signed.values())

    def with_signed_ids(self, text: str) -> str:
        """Replace each commit id in the text, full or short, with that of its signed copy."""

        def signed_id(found: re.Match[str]) -> str:
            for own, signed in self.signed.items():
                if own.startswith(found[0]):
                    return signed[: len(found[0])]
            return found[0]

        return re.sub(r"\b[0-9a-f]{7,64}\b", signed_id, text) if self.signed else text

    def waiting_steps(self, *kinds: WaitFor) -> list[tuple[Step, Wait]]:
        """Return the steps that wait, each with its wait. With `kinds`, only waits of those kinds."""
        waits = [(step, step.open_wait) for step in self.steps.values()]
        return [(step, wait) for step, wait in waits if wait and (not kinds or wait.waits_for in kinds)]

    def waits(self) -> list[Wait]:
        """Return every open wait, including one that halts the whole run."""
        return [wait for _, wait in self.waiting_steps()] + ([self.halt] if self.halt else [])

    def leases(self) -> dict[str, str]:
        """Return the lease of each step that a worker is running, by the step's id."""
        return {step.id: step.lease for step in self.steps.values() if step.lease}


class AuditEntry(BaseModel):
    """One line of a run's audit log."""

    format: Format = 1
    at: datetime
    event: str
    step: str | None = None
    by: str | None = None
    gate: str | None = None
    digest: str | None = None
    comment: str | None = None
    detail: str | None = None
    artifacts: dict[str, str] | None = None
