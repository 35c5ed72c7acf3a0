"""The options that a run is started with, and the parameters that a step is given."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, model_serializer

FindingsCommand = Literal["fix", "dismiss", "waive"]


class StoredAsText(BaseModel, extra="forbid", frozen=True):
    """A model that is stored as format 1 has it: the fields that were given, each as a string."""

    @model_serializer
    def _as_text(self) -> dict[str, str]:
        given = {name: value for name, value in self if name in self.model_fields_set and value is not None}
        return {name: self._text_of(value) for name, value in given.items()}

    def _text_of(self, value: object) -> str:
        if isinstance(value, bool):
            return "true" if value else "false"
        if isinstance(value, list):
            return " ".join(value)
        return str(value)


class StartOptions(StoredAsText):
    """What was asked for when a run started. Each option outranks the repository's configuration."""

    mode: str | None = None
    rigor: str | None = None
    landing: str | None = None
    north_star_critical: bool | None = None
    budget_usd: float | None = None  # also set by `/budget`
    base: str | None = None  # the branch that the work starts from and goes into
    branch: str | None = None  # of a local run: an existing branch to commit to
    name: str | None = None  # of a local run, which has no issue number
    parent: int | None = None  # of a child: the issue of its campaign
    depth: int = 0  # how many campaigns lie above it
    stacked_on: str | None = None  # of a child in a stack: the branch of the child below

    def overridden_by(self, other: "StartOptions") -> Self:
        """Return these options, with those that `other` gives in their place."""
        return self.model_validate(self.model_dump() | other.model_dump())


class TaskParams(StoredAsText):
    """Which task of the plan a step builds."""

    task: int
    title: str


class CommandParams(StoredAsText):
    """A person's command."""

    by: str  # their login
    text: str
    thread: int  # the issue or pull request on which to reply


def _split(value: object) -> object:
    return value.split() if isinstance(value, str) else value


class FindingsParams(CommandParams):
    """`/fix`, `/dismiss` or `/waive`, with the findings that it is about."""

    command: FindingsCommand
    ids: Annotated[list[str], BeforeValidator(_split)]


class MergeParams(StoredAsText):
    """A branch to merge into the run's, which then becomes its base."""

    base: str


class EditParams(StoredAsText):
    """An artifact as a person has edited it."""

    file: str
    content: str


class RestoreParams(StoredAsText):
    """What a restored run tells people about its backup."""

    at: str  # when the backup was written
    lost: str  # what it lacks, in words
    unpushed: Annotated[bool, BeforeValidator(bool)]  # whether it lacks commits

    def _text_of(self, value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else ""
        return str(value)


class NoParams(StoredAsText):
    """Most steps need no parameters."""


# No two have the same fields, which is how a stored one is recognised.
StepParams = NoParams | TaskParams | CommandParams | FindingsParams | MergeParams | EditParams | RestoreParams
NO_PARAMS = NoParams()
NO_OPTIONS = StartOptions()
