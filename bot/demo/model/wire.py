"""What the three protocols have in common."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from starlette.responses import Response

from bot.demo.model.turns import Turn
from stages.toolkit.base.json_object import Json

BYTES_PER_TOKEN = 4


class ProviderError(Exception):
    def __init__(
        self, status: int, message: str, *, code: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.headers = headers


@dataclass(frozen=True)
class HistoryEntry:
    """One message or item of a request's history."""

    from_model: bool
    calls: tuple[str, ...] = ()
    results: tuple[str, ...] = ()


@dataclass(frozen=True)
class ParsedRequest:
    model: str
    tools: list[str]
    entries: list[HistoryEntry]
    blocks: list[Any]  # in the order in which the provider caches them
    marked: Collection[int] | None = None  # the blocks up to which it is cached; by default, up to any


@dataclass(frozen=True)
class ScriptedReply:
    id: str
    model: str
    turn: Turn
    input_tokens: int  # includes those read from and written to the cache
    cache_read_tokens: int
    cache_write_tokens: int

    @property
    def output_tokens(self) -> int:
        return self.turn.size // BYTES_PER_TOKEN + 1

    @property
    def error(self) -> Json:
        """The error, for a reply that ends in one."""
        code = self.turn.failure.code if self.turn.failure else None
        return {"type": code, "code": code, "message": "A scripted failure."}

    def call_id(self, index: int) -> str:
        return f"call_{self.id}_{index}"


class WireProtocol(Protocol):
    def key(self, headers: Mapping[str, str]) -> str | None: ...
    def parse(self, body: Json) -> ParsedRequest: ...
    def respond(self, reply: ScriptedReply, body: Json) -> Response: ...
    def error(self, refusal: ProviderError) -> Json: ...


def bearer_key(headers: Mapping[str, str]) -> str | None:
    scheme, _, key = headers.get("authorization", "").partition(" ")
    return key if scheme == "Bearer" else None


def count_turns(entries: Iterable[HistoryEntry]) -> int:
    """How often the model has replied. Refuses a history in which calls and results do not pair up."""
    turns, replying = 0, False
    unanswered: set[str] = set()
    for entry in entries:
        starts_turn = entry.from_model and not replying
        if unanswered and (starts_turn or not (entry.from_model or entry.results)):
            break
        turns += starts_turn
        replying = entry.from_model
        unanswered.update(entry.calls)
        for result in entry.results:
            if result not in unanswered:
                raise ProviderError(400, f"The tool result {result} follows no call with that id.")
            unanswered.remove(result)
    if unanswered:
        raise ProviderError(400, f"No tool result follows the calls {', '.join(sorted(unanswered))}.")
    if replying:
        raise ProviderError(400, "The history must not end with the model's own turn.")
    return turns


def event_stream(events: Iterable[Json]) -> Response:
    body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Response(body, media_type="text/event-stream")
