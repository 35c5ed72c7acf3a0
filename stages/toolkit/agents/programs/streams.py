"""The two streaming APIs that agent programs use: how to send a request on, and how to read the reply."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Protocol, Self

from pydantic_ai.messages import (
    FinishReason,
    ModelResponse,
    ModelResponsePart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
)
from pydantic_ai.usage import RequestUsage

from stages.toolkit.agents.connection import Connection
from stages.toolkit.agents.programs.provider_errors import reported_error, translating_errors
from stages.toolkit.base.json_object import Json


@dataclass(frozen=True)
class HttpResponse:
    """What the relay answers a program with."""

    status: int
    media_type: str
    content: bytes

    @classmethod
    def stream(cls, events: list[Json]) -> Self:
        text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        return cls(200, "text/event-stream", text.encode())

    @classmethod
    def error(cls, status: int, message: str, /, **details: object) -> Self:
        error = {"type": "invalid_request_error", "message": message, **details}
        return cls(status, "application/json", json.dumps({"type": "error", "error": error}).encode())


class StreamingApi(Protocol):
    path: str
    output_limit: str  # the name of the request's field that limits the reply's tokens
    passed_headers: tuple[str, ...]  # the prefixes of the headers that go on to the provider

    async def events(self, connection: Connection, body: Json, headers: Mapping[str, str]) -> list[Json]:
        """Send a request and return the reply's events. Raises the errors that the built-in agent's requests raise."""

    def reply(self, events: list[Json]) -> ModelResponse: ...

    def results(self, body: Json) -> list[ToolReturnPart]:
        """Return the tool results that a request holds after the model's last reply."""

    def overflow(self, message: str) -> HttpResponse:
        """Report a full context in the form that makes the program compact its history."""


class MessagesApi:
    """Anthropic's Messages API, which Claude Code uses."""

    path = "/v1/messages"
    output_limit = "max_tokens"
    passed_headers: tuple[str, ...] = ("anthropic-beta", "x-app", "x-claude-code-")

    async def events(self, connection: Connection, body: Json, headers: Mapping[str, str]) -> list[Json]:
        import anthropic

        with translating_errors(anthropic, connection.model.name):
            return await _read(connection.sdk, self.path, body, headers, anthropic.AsyncStream[object])

    def reply(self, events: list[Json]) -> ModelResponse:
        usage: Json = {}
        blocks: dict[int, tuple[Json, list[str]]] = {}
        reason = None
        for event in events:
            counts = event.get("message", event).get("usage") or {}
            usage |= {name: count for name, count in counts.items() if count is not None}
            delta = event.get("delta") or {}
            reason = delta.get("stop_reason") or reason
            if event["type"] == "content_block_start":
                blocks[event["index"]] = event["content_block"], []
            elif event["type"] == "content_block_delta":
                _, pieces = blocks[event["index"]]
                pieces.append(delta.get("text") or delta.get("thinking") or delta.get("partial_json") or "")
        parts: list[ModelResponsePart] = []
        for block, pieces in blocks.values():
            text = "".join(pieces)
            if block["type"] == "tool_use":
                parts.append(ToolCallPart(block["name"], text or "{}"))
            elif block["type"] == "text":
                parts.append(TextPart(text))
            else:
                parts.append(ThinkingPart(text))
        return _response(parts, usage, reason, "anthropic", "default")

    def results(self, body: Json) -> list[ToolReturnPart]:
        latest = list(takewhile(lambda message: message["role"] != "assistant", reversed(body["messages"])))
        blocks = [
            block for message in latest[::-1] if isinstance(message["content"], list) for block in message["content"]
        ]
        return [_result(block.get("content")) for block in blocks if block["type"] == "tool_result"]

    def overflow(self, message: str) -> HttpResponse:
        return HttpResponse.error(400, message if "prompt is too long" in message else "prompt is too long")


class ResponsesApi:
    """OpenAI's Responses API, which Codex uses."""

    path = "/v1/responses"
    output_limit = "max_output_tokens"
    passed_headers: tuple[str, ...] = ("x-codex-", "x-openai-internal-", "originator", "session-id", "thread-id")

    async def events(self, connection: Connection, body: Json, headers: Mapping[str, str]) -> list[Json]:
        import openai

        name, unstored = connection.model.name, {**body, "store": False}
        with translating_errors(openai, name):
            events = await _read(connection.sdk, "/responses", unstored, headers, openai.AsyncStream[object])
        for event in events:
            if event["type"] in ("error", "response.failed"):
                raise reported_error(name, event.get("response", {}).get("error") or event)
        return events

    def reply(self, events: list[Json]) -> ModelResponse:
        parts: list[ModelResponsePart] = []
        ends = (event["response"] for event in events if event["type"] in ("response.completed", "response.incomplete"))
        end: Json = next(ends, {})
        reason = (end.get("incomplete_details") or {}).get("reason") or end.get("status")
        for item in (event["item"] for event in events if event["type"] == "response.output_item.done"):
            if item["type"].endswith("_call"):
                parts.append(ToolCallPart(item.get("name", item["type"]), item.get("arguments") or item.get("input")))
            elif item["type"] == "message":
                parts.append(TextPart("".join(each.get("text") or each.get("refusal", "") for each in item["content"])))
                if any(each["type"] == "refusal" for each in item["content"]):
                    reason = "refusal"
        return _response(parts, end.get("usage"), reason, "openai", "responses")

    def results(self, body: Json) -> list[ToolReturnPart]:
        def is_the_models(item: Json) -> bool:
            return item.get("role") == "assistant" or item.get("type", "").endswith("_call")

        latest = list(takewhile(lambda item: not is_the_models(item), reversed(body["input"])))
        return [_result(item["output"]) for item in latest[::-1] if "output" in item]

    def overflow(self, message: str) -> HttpResponse:
        error = {"code": "context_length_exceeded", "message": message}
        return HttpResponse.stream([{"type": "response.failed", "response": {"status": "failed", "error": error}}])


_ENDINGS: dict[str, FinishReason] = {
    "max_tokens": "length",
    "max_output_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
    "content_filter": "content_filter",
}


async def _read(sdk: Any, path: str, body: Json, headers: Mapping[str, str], stream: type) -> list[Json]:
    options = {"headers": dict(headers)}
    async with await sdk.post(
        path, body=body, options=options, cast_to=object, stream=True, stream_cls=stream
    ) as events:
        return [event async for event in events]


def _response(
    parts: list[ModelResponsePart], usage: Json | None, reason: str | None, provider: str, flavor: str
) -> ModelResponse:
    tokens = RequestUsage()
    if usage:
        counts = {"model": "", "usage": usage}
        tokens = tokens.extract(
            counts, provider=provider, provider_url="", provider_fallback=provider, api_flavor=flavor
        )
    if reason is None:
        return ModelResponse(parts, usage=tokens, state="incomplete")
    return ModelResponse(parts, usage=tokens, finish_reason=_ENDINGS.get(reason, "stop"))


def _result(content: str | list[Json] | None) -> ToolReturnPart:
    if isinstance(content, list):
        content = "\n".join(block.get("text", f"({block['type']})") for block in content)
    return ToolReturnPart("the tool", content or "")
