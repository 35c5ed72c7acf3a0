"""The interface of a driver, which knows how to start one agent program and read its answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from pydantic_ai.messages import ModelResponse

from stages.toolkit.base.image import Image
from stages.toolkit.base.json_object import Json

# The relay's address and its dummy key, as the sandbox finds them.
URL_VARIABLE, KEY_VARIABLE = "ARCUS_RELAY_URL", "ARCUS_RELAY_KEY"
# The relay waits out an outage before it answers, and the call's own limit bounds that.
REQUEST_TIMEOUT_MS = 24 * 3600 * 1000


@dataclass(frozen=True)
class ProgramJob:
    """What stays the same throughout one call."""

    program: Path
    model: str
    output_tokens: int
    instructions: str
    schema: Json
    writes: bool
    worktree: Path
    state: Path  # the program's settings and session, gone with the call


@dataclass(frozen=True)
class ProgramMessage:
    """The prompt, or a later correction."""

    text: str
    images: Sequence[Image] = ()
    continues_session: bool = False
    compact_at_tokens: int | None = None  # set once the context has overflowed


@dataclass(frozen=True)
class ProgramLaunch:
    """The command that gives a program one message."""

    script: str
    stdin: str
    env: Mapping[str, str]
    files: Mapping[str, bytes] = field(default_factory=dict)  # to be put in the job's state folder


class ProgramDriver(Protocol):
    def launch(self, job: ProgramJob, message: ProgramMessage) -> ProgramLaunch: ...

    def answer_in(self, reply: ModelResponse) -> str | None:
        """Return the JSON that the model gave as its result, if this reply holds it."""
