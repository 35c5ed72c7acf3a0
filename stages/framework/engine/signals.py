"""Everything that can happen to a run."""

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
    comment: str | None = None  # where it can be read
    comment_id: int | None = None
    on_pull_request: bool = False

    @classmethod
    def by_nobody(cls, id: str) -> "Act":
        """What Arcus has noticed or decided just now."""
        return cls(id, "", datetime.now(UTC))


@dataclass(frozen=True)
class Start:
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
    act: Act
    wait_id: str | None = None
    only_gate: str | None = None


@dataclass(frozen=True)
class Interrupt:
    """Adds a step that no route holds."""

    act: Act
    stage: str
    params: StepParams = NO_PARAMS


@dataclass(frozen=True)
class Pause:
    act: Act


@dataclass(frozen=True)
class Resume:
    act: Act


@dataclass(frozen=True)
class Cancel:
    act: Act
    reason: str
    merged: bool = False  # a person merged the pull request, so a campaign counts this child as delivered


@dataclass(frozen=True)
class Conclude:
    """What the run was heading for has happened without it. This stage is complete, and all unfinished work goes."""

    act: Act
    stage: str
    outcome: str


@dataclass(frozen=True)
class SetBudget:
    act: Act
    usd: float


@dataclass(frozen=True)
class Remark:
    """A writer spoke, so the silence starts over."""

    act: Act


@dataclass(frozen=True)
class Wake:
    """Something changed on the forge. The run stays as it is, and its publisher looks again."""

    act: Act


@dataclass(frozen=True)
class Rerun:
    """What a stage looks at has changed."""

    act: Act
    stage: str


@dataclass(frozen=True)
class Claim:
    step: str
    lease: str


@dataclass(frozen=True)
class Finish:
    step: str
    lease: str
    outcome: Outcome


@dataclass(frozen=True)
class Lapse:
    step: str
    lease: str
    handed_back: bool = False  # by a worker that was told to stop, so it is not held against the step


@dataclass(frozen=True)
class Tick:
    """Time has passed."""


@dataclass(frozen=True)
class Halt:
    message: str


@dataclass(frozen=True)
class WaitShown:
    digest: str
    opened_in: int
    shown: Shown


@dataclass(frozen=True)
class Pushed:
    branch: str
    commit: str | None  # None claims the name before the first push


@dataclass(frozen=True)
class Signed:
    commit: str
    signed_commit: str


@dataclass(frozen=True)
class PullRequestOpened:
    number: int


@dataclass(frozen=True)
class IssuesFiled:
    numbers: Mapping[str, int]


Steering = Approve | Interrupt | Pause | Resume | Cancel | Conclude | SetBudget | Remark | Wake | Rerun


@dataclass(frozen=True)
class Restore:
    """The run is lost, and this is its copy."""

    run: Checkpoint
    written_at: datetime
    texts: Mapping[str, str]  # of the artifacts that are left, by name
    audit: Sequence[AuditEntry]
    redo: Sequence[str] = ()  # the stages whose work is lost
    then: Sequence[Steering] = ()  # none for a run that had ended


PersonSignal = Start | Steering
Published = Signed | Pushed | PullRequestOpened | IssuesFiled
Signal = PersonSignal | WaitShown | Published | Claim | Finish | Lapse | Tick | Halt | Restore


class Why(Enum):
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
