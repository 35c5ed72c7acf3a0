"""One type for each command, holding its parsed arguments.

A missing argument is an empty value, and not an error, because the best reply depends on the state of the run.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class StartCommand:
    campaign: bool = False
    options: Mapping[str, str] = field(default_factory=dict)  # each is one of START_CHOICES or START_SWITCHES


@dataclass(frozen=True)
class InvalidStartCommand:
    word: str  # the first that is no option, or that contradicts an earlier one


@dataclass(frozen=True)
class ApproveCommand:
    wait_id: str | None = None


@dataclass(frozen=True)
class AnswerCommand:
    text: str


@dataclass(frozen=True)
class ReviseCommand:
    text: str


@dataclass(frozen=True)
class FixCommand:
    finding_ids: tuple[str, ...] = ()  # none means those that block, or else all
    unknown_word: str | None = None  # what stands where an id should


@dataclass(frozen=True)
class DismissCommand:
    finding_ids: tuple[str, ...]
    reason: str


@dataclass(frozen=True)
class WaiveCommand:
    reason: str


@dataclass(frozen=True)
class AskCommand:
    question: str


@dataclass(frozen=True)
class PauseCommand:
    pass


@dataclass(frozen=True)
class ResumeCommand:
    pass


@dataclass(frozen=True)
class CancelCommand:
    pass


@dataclass(frozen=True)
class ReviewCommand:
    pass


@dataclass(frozen=True)
class ContextCommand:
    sync: bool = False


@dataclass(frozen=True)
class InvalidContextCommand:
    """`/context` with a word other than `sync`."""


@dataclass(frozen=True)
class BudgetCommand:
    usd: float


@dataclass(frozen=True)
class InvalidBudgetCommand:
    text: str  # what stands where an amount above zero should


@dataclass(frozen=True)
class StatusCommand:
    pass


@dataclass(frozen=True)
class HelpCommand:
    unknown_word: str | None = None  # the word after `/arcus` that is no command


Command = (
    StartCommand
    | InvalidStartCommand
    | ApproveCommand
    | AnswerCommand
    | ReviseCommand
    | FixCommand
    | DismissCommand
    | WaiveCommand
    | AskCommand
    | PauseCommand
    | ResumeCommand
    | CancelCommand
    | ReviewCommand
    | ContextCommand
    | InvalidContextCommand
    | BudgetCommand
    | InvalidBudgetCommand
    | StatusCommand
    | HelpCommand
)
