"""What a step hands in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from stages.framework.engine.checkpoint import Branch, Options, WaitFor
from stages.framework.engine.params import StepParams


@dataclass(frozen=True)
class NewStep:
    params: StepParams
    wave: int = 0


@dataclass(frozen=True)
class Handoff:
    """The step cannot end without a person. It runs again once they have acted."""

    waits_for: WaitFor
    message: str = ""
    grants: Sequence[str] = ()  # what an approval consents to


@dataclass(frozen=True)
class Outcome:
    name: str = "done"
    artifacts: Mapping[str, str] = field(default_factory=dict)
    steps: Sequence[NewStep] = ()
    head: str | None = None
    handoff: Handoff | None = None
    reply: str | None = None
    open_questions: int | None = None
    options: Options | None = None
    branch: Branch | None = None
