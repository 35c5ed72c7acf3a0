"""All that is known about a run. Only `transition` changes it."""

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
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()


class Status(StrEnum):
    PENDING = "pending"
    IN_PROGRESS = "in_progress"
    AWAITING_HANDOFF = "awaiting_handoff"
    COMPLETE = "complete"
    NEEDS_REWORK = "needs_rework"


class State(StrEnum):
    ACTIVE = "active"
    PAUSED = "paused"
    CANCELLED = "cancelled"
    FINISHED = "finished"


class Origin(StrEnum):
    ROUTE = "route"
    SPAWNED = "spawned"  # added by another step's outcome
    INTERRUPT = "interrupt"  # added by a person; all else stands still until it is complete
    ASIDE = "aside"  # added by a person; nothing waits for it


class WaitFor(StrEnum):
    GATE = "gate"
    CONSENT = "consent"  # to a change of an existing test or rule
    DECISION = "decision"  # on whether a loop goes round again
    BLOCKED = "repair"  # a fault stops the run until a person fixes it
    BUDGET = "budget"
    MERGE = "merge"
    CHILDREN = "children"  # other runs, and not a person


class Shown(BaseModel):
    """When people could first read a wait. GitHub's clock counts whole seconds, so the comment's id breaks ties."""

    at: datetime
    comment_id: int = 0
    opened_pull_request: bool = False  # then whatever is written on that pull request came later


class Wait(BaseModel):
    waits_for: WaitFor
    digest: str
    opened_in: int  # the checkpoint's version; tells two waits with the same content apart
    message: str = ""
    grants: list[str] = []
    bound_reached: bool = False
    shown: Shown | None = None
    deadline: datetime | None = None

    @property
    def id(self) -> str:
        return self.digest[:6]


class Step(BaseModel):
    id: str
    stage: str
    origin: Origin = Origin.ROUTE
    needs: list[str] = []
    params: StepParams = NO_PARAMS
    status: Status = Status.PENDING
    attempt: int = 0
    lease: str | None = None
    lapses: int = 0
    began_on: str | None = None  # the branch's head when its work began
    outcome: str | None = None
    inputs: dict[str, str] = {}
    outputs: dict[str, str] = {}
    wait: Wait | None = None  # open while the step awaits a handoff; kept while an interrupt sets it aside
    started_at: datetime | None = None
    ended_at: datetime | None = None

    @property
    def gate(self) -> str | None:
        return self.stage.removeprefix(GATE_PREFIX) if self.stage.startswith(GATE_PREFIX) else None

    @property
    def complete(self) -> bool:
        return self.status is Status.COMPLETE

    @property
    def open_wait(self) -> Wait | None:
        return self.wait if self.status is Status.AWAITING_HANDOFF else None


class Approval(BaseModel):
    gate: str
    digest: str
    by: str  # a login, or "" where the mode or silence passed the gate
    baseline: dict[str, str]


class Options(BaseModel):
    mode: str = "gated"
    rigor: str = "full"
    north_star_critical: bool = False
    stop_after: list[str] | None = None
    budget_usd: float = 20
    spec_folder: str = ""  # where the branch carries this run's artifacts, if it does


class Branch(BaseModel):
    base: str
    base_commit: str
    head: str  # what the branch should point at; the publisher pushes it
    name: str | None = None  # chosen at the first push, unless the run adopted a pull request
    pushed: str | None = None
    writable: bool = True


class Notice(BaseModel):
    """Something that a step has to say to the person who caused it."""

    id: str
    text: str
    thread: int | None = None


class Checkpoint(BaseModel):
    format: Format = 1
    repository_id: int
    number: int
    attempt: int = 1
    version: int = 0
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
    loops: dict[str, int] = {}
    halt: Wait | None = None  # parks the whole run, for a cause outside any step
    optional_gates: list[str] = []
    open_questions: int = 0
    artifacts: dict[str, str] = {}  # name to digest
    approvals: list[Approval] = []
    consents: list[str] = []
    notices: list[Notice] = []
    branch: Branch | None = None
    signed: dict[str, str] = {}  # for a commit of the run's, the twin that the forge made and signed
    pull_request: int | None = None
    issues: dict[str, int] = {}  # those that the run has filed, by its own name for each
    acts_seen: list[str] = []
    heard_until: datetime | None = None  # of a restored run: what people did before was dealt with by the lost one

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
        """In its branch's and its spec folder's names: the issue's number, or what a story with no issue is called."""
        return self.requested.name or str(self.number)

    @property
    def reference(self) -> str:
        """In commit messages."""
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
        return act in self.acts_seen or (self.heard_until is not None and at < self.heard_until)

    def remains(self, heard_until: datetime) -> "Checkpoint":
        """Once it has expired: what keeps the next attempt apart from this one, and an old act from counting again."""
        kept = {"repository_id", "number", "attempt", "version", "route", "started_at", "state"}
        return Checkpoint(**self.model_dump(include=kept), title="", started_by="", heard_until=heard_until)

    def step_of(self, stage: str) -> Step | None:
        """The latest step of a stage."""
        return next((step for step in reversed(self.steps.values()) if step.stage == stage), None)

    def has_completed(self, stage: str) -> bool:
        step = self.step_of(stage)
        return step is not None and step.complete

    def has_made(self, commit: str) -> bool:
        """Whether a push of this commit is the run's own, and so no news."""
        branch = self.branch
        return branch is not None and commit in (branch.pushed, branch.head, *self.signed.values())

    def with_signed_ids(self, text: str) -> str:
        """Names each commit, in full or in short, as the branch on the forge has it."""

        def twin(found: re.Match[str]) -> str:
            return next((twin for own, twin in self.signed.items() if own.startswith(found[0])), found[0])[
                : len(found[0])
            ]

        return re.sub(r"\b[0-9a-f]{7,64}\b", twin, text) if self.signed else text

    def waiting_steps(self, *kinds: WaitFor) -> list[tuple[Step, Wait]]:
        waits = [(step, step.open_wait) for step in self.steps.values()]
        return [(step, wait) for step, wait in waits if wait and (not kinds or wait.waits_for in kinds)]

    def waits(self) -> list[Wait]:
        return [wait for _, wait in self.waiting_steps()] + ([self.halt] if self.halt else [])

    def leases(self) -> dict[str, str]:
        return {step.id: step.lease for step in self.steps.values() if step.lease}


class AuditEntry(BaseModel):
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
