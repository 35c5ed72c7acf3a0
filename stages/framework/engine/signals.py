"""Signals: everything that can happen to a run. `transition` applies them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import Enum, auto

from stages.framework.engine.checkpoint import AuditEntry, Checkpoint, Shown
from stages.framework.engine.outcome import Outcome
from stages.framework.engine.params import NO_OPTIONS, NO_PARAMS, StartOptions, StepParams


@dataclass(frozen=True)
class Act:
    """Something that a person did. Its id is the same however it arrives, so it counts once."""

    id: str
    by: str
    at: datetime
    comment: str | None = None  # the address at which it can be read
    comment_id: int | None = None
    on_pull_request: bool = False

    @classmethod
    def by_nobody(cls, id: str) -> "Act":
        """Return an act for something that Arcus itself has just noticed or decided."""
        return cls(id, "", datetime.now(UTC))


@dataclass(frozen=True)
class Start:
    """Begin a run."""

    act: Act
    repository_id: int
    number: int
    route: str
    on_pull_request: bool = False
    title: str = ""
    requested: StartOptions = NO_OPTIONS
    artifacts: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Approve:
    """Pass the gate that the run waits at, or give the consent that it asks for."""

    act: Act
    wait_id: str | None = None
    only_gate: str | None = None


@dataclass(frozen=True)
class Interrupt:
    """Add a step that is in no route."""

    act: Act
    stage: str
    params: StepParams = NO_PARAMS


@dataclass(frozen=True)
class Pause:
    """Stop work until `Resume`."""

    act: Act


@dataclass(frozen=True)
class Resume:
    """Continue a paused run, and retry its blocked steps."""

    act: Act


@dataclass(frozen=True)
class Cancel:
    """End the run without delivering it."""

    act: Act
    reason: str
    merged: bool = False  # a person merged the pull request, so a campaign counts this child as delivered


@dataclass(frozen=True)
class Conclude:
    """Mark a stage complete and drop all unfinished work, as when the pull request is merged early."""

    act: Act
    stage: str
    outcome: str


@dataclass(frozen=True)
class SetBudget:
    """Change the budget, and retry the steps that had reached it."""

    act: Act
    usd: float


@dataclass(frozen=True)
class Remark:
    """A writer commented. That restarts the deadline of each wait that has one."""

    act: Act


@dataclass(frozen=True)
class Wake:
    """Something changed on the forge. The run stays as it is, and its publisher looks again."""

    act: Act


@dataclass(frozen=True)
class Rerun:
    """Run a stage again, because its input has changed."""

    act: Act
    stage: str


@dataclass(frozen=True)
class Claim:
    """A worker takes a step, under a lease."""

    step: str
    lease: str


@dataclass(frozen=True)
class Finish:
    """A worker hands in a step's outcome."""

    step: str
    lease: str
    outcome: Outcome


@dataclass(frozen=True)
class Lapse:
    """A worker's lease ended before its step did."""

    step: str
    lease: str
    handed_back: bool = False  # by a worker that was told to stop, so it does not count as a lapse of the step


@dataclass(frozen=True)
class Tick:
    """A deadline may have passed."""


@dataclass(frozen=True)
class Halt:
    """Block the whole run for a cause outside any step, such as a refused push."""

    message: str


@dataclass(frozen=True)
class WaitShown:
    """The publisher has told people about a wait."""

    digest: str
    opened_in: int
    shown: Shown


@dataclass(frozen=True)
class Pushed:
    """The publisher has pushed the branch."""

    branch: str
    commit: str | None  # None claims the name before the first push


@dataclass(frozen=True)
class Signed:
    """The forge has made a signed copy of a commit."""

    commit: str
    signed_commit: str


@dataclass(frozen=True)
class PullRequestOpened:
    """The publisher has opened the pull request."""

    number: int


@dataclass(frozen=True)
class IssuesFiled:
    """The publisher has filed issues for the run."""

    numbers: Mapping[str, int]


Steering = Approve | Interrupt | Pause | Resume | Cancel | Conclude | SetBudget | Remark | Wake | Rerun


@dataclass(frozen=True)
class Restore:
    """Recreate a lost run from its backup."""

    run: Checkpoint
    written_at: datetime
    texts: Mapping[str, str]  # of the artifacts that are left, by name
    audit: Sequence[AuditEntry]
    redo: Sequence[str] = ()  # the stages whose work is lost
    then: Sequence[Steering] = ()  # applied afterwards; none for a run that had ended


PersonSignal = Start | Steering
Published = Signed | Pushed | PullRequestOpened | IssuesFiled
Signal = PersonSignal | WaitShown | Published | Claim | Finish | Lapse | Tick | Halt | Restore


class Why(Enum):
    """The reason that a signal is rejected."""

    REPEATED = auto()
    NO_RUN = auto()
    ENDED = auto()
    ALREADY_RUNNING = auto()
    PAUSED = auto()
    NOTHING_TO_APPROVE = auto()
    NOTHING_TO_RESUME = auto()
    UNKNOWN_WAIT = auto()
    SEVERAL_WAITS = auto()
    STALE_APPROVAL = auto()
    LEASE_LOST = auto()
    NOT_RUNNABLE = auto()


class Rejected(Exception):
    """The signal does not apply, and the run is unchanged."""

    def __init__(self, why: Why) -> None:
        super().__init__(why.name)
        self.why = why
