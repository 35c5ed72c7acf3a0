"""What a stage returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from stages.framework.engine.checkpoint import Branch, Options, WaitFor
from stages.framework.engine.params import StepParams


@dataclass(frozen=True)
class NewStep:
    """A step to spawn. Steps of the same wave run side by side."""

    params: StepParams
    wave: int = 0


@dataclass(frozen=True)
class Handoff:
    """A step must wait, usually for a person. It runs again when the wait ends."""

    waits_for: WaitFor
    message: str = ""
    grants: Sequence[str] = ()  # what an approval consents to


@dataclass(frozen=True)
class Outcome:
    """The result of a step. A field that is None leaves that part of the run as it is."""

    name: str = "done"  # one of the stage's `outcomes` in the manifest
    artifacts: Mapping[str, str] = field(default_factory=dict)
    steps: Sequence[NewStep] = ()  # to spawn
    head: str | None = None  # the branch's new head
    handoff: Handoff | None = None  # if set, the step has not ended and `name` is ignored
    reply: str | None = None  # posted as a comment
    open_questions: int | None = None
    options: Options | None = None
    branch: Branch | None = None
