"""What a script is made of. Each turn is the model's reply to one request."""

import asyncio
import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from pydantic_core import to_json

Ending = Literal["whole", "cut off", "context full", "refused", "broken off", "error"]


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: str
    deliberately_wrong: bool = False
    freeform: bool = False  # its arguments are text, not JSON


@dataclass(frozen=True)
class ScriptedFailure:
    status: int
    times: int
    message: str = "A scripted failure."
    code: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    served: Counter[str] = field(default_factory=Counter)  # by call name


@dataclass(frozen=True)
class Turn:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    ending: Ending = "whole"
    failure: ScriptedFailure | None = None
    held_until: asyncio.Event | None = None

    @property
    def size(self) -> int:
        return len(json.dumps([self.text, *(call.arguments for call in self.calls)]))


def tool(name: str, /, **arguments: object) -> Turn:
    return Turn(calls=(ToolCall(name, to_json(arguments).decode()),))


def answer(**fields: object) -> Turn:
    return tool("answer", **fields)


def give_up(reason: str) -> Turn:
    return tool("give_up", reason=reason)


def say(text: str) -> Turn:
    return Turn(text=text)


def together(*turns: Turn) -> Turn:
    """Several calls, and any text, in one reply."""
    return Turn("".join(turn.text for turn in turns), tuple(call for turn in turns for call in turn.calls))


def garbled(name: str, arguments: str) -> Turn:
    """An invalid tool call: a tool that was not offered, or arguments that are not JSON."""
    return Turn(calls=(ToolCall(name, arguments, deliberately_wrong=True),))


def cut_off(turn: Turn) -> Turn:
    """The turn, reported as having run into the output limit."""
    return replace(turn, ending="cut off")


def refuse() -> Turn:
    """A reply that the provider's filter stops."""
    return Turn(text="I cannot help with that.", ending="refused")


def fail(
    status: int,
    times: int = 1,
    *,
    retry_after: float | None = None,
    headers: Mapping[str, str] | None = None,
    message: str = ScriptedFailure.message,
    code: str | None = None,
) -> Turn:
    """Answer with an HTTP error so many times, before the turn that follows in the script."""
    waiting = {} if retry_after is None else {"retry-after": f"{retry_after:g}"}
    return Turn(failure=ScriptedFailure(status, times, message, code, {**waiting, **(headers or {})}))


def fail_midway(ending: Literal["broken off", "error", "context full"], code: str = "overloaded_error") -> Turn:
    """Begin a reply and end it so, once, before the turn that follows in the script. `code` is that of an error."""
    return Turn(text="Let me", ending=ending, failure=ScriptedFailure(200, 1, code=code))


def hold(event: asyncio.Event, turn: Turn) -> Turn:
    """Keep the request waiting until the event is set."""
    return replace(turn, held_until=event)
