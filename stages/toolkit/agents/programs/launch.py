"""What each program is asked for, and how it is started."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from pydantic_ai.messages import ModelResponse

from stages.toolkit.base.image import Image

Json = dict[str, Any]

# The relay's address and its dummy key, as the sandbox finds them.
URL_VARIABLE, KEY_VARIABLE = "ARCUS_RELAY_URL", "ARCUS_RELAY_KEY"
# The relay waits out an outage before it answers, and the call's own limit bounds that.
PATIENCE_MS = 24 * 3600 * 1000


@dataclass(frozen=True)
class Job:
    program: Path
    model: str
    output_tokens: int
    instructions: str
    schema: Json
    writes: bool
    worktree: Path
    state: Path  # the program's settings and session, gone with the call


@dataclass(frozen=True)
class Message:
    text: str
    images: Sequence[Image] = ()
    follows: bool = False  # it goes on with the session
    compact_at_tokens: int | None = None  # set once the context has overflowed


@dataclass(frozen=True)
class Launch:
    script: str
    stdin: str
    env: Mapping[str, str]
    files: Mapping[str, bytes] = field(default_factory=dict)  # to be put in the job's state folder


class Driver(Protocol):
    def launch(self, job: Job, message: Message) -> Launch: ...

    def answer_in(self, reply: ModelResponse) -> str | None:
        """The JSON that the model gave as its result, if this reply holds it."""
