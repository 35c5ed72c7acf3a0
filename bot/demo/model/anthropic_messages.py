"""Anthropic's Messages protocol, streamed."""

from collections.abc import Iterator, Mapping

from starlette.responses import Response

from bot.demo.model.wire import HistoryEntry, ParsedRequest, ProviderError, ScriptedReply, bearer_key, event_stream
from stages.toolkit.base.json_object import Json

MAX_CACHE_MARKS = 4
NOT_THE_MODELS = "No response requested."  # Claude Code puts this in the model's mouth when it resumes a session
STOP_REASONS = {"cut off": "max_tokens", "context full": "model_context_window_exceeded", "refused": "refusal"}
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


class AnthropicMessages:
    def key(self, headers: Mapping[str, str]) -> str | None:
        if "anthropic-version" not in headers:
            raise ProviderError(400, "The anthropic-version header is required.")
        return headers.get("x-api-key") or bearer_key(headers)

    def parse(self, body: Json) -> ParsedRequest:
        if not body.get("stream") or "max_tokens" not in body:
            raise ProviderError(400, "max_tokens is required, and the scripted model only streams this protocol.")
        tools, system = body.get("tools", []), _blocks(body.get("system", []))
        blocks = [*tools, *system, *(block for message in body["messages"] for block in _blocks(message["content"]))]
        marked = [at for at, block in enumerate(blocks) if "cache_control" in block]
        marked += [len(blocks) - 1] if "cache_control" in body else []
        if len(marked) > MAX_CACHE_MARKS:
            raise ProviderError(400, f"At most {MAX_CACHE_MARKS} blocks may have cache_control.")
        if any(block.get("type") == "text" and not block["text"].strip() for block in blocks):
            raise ProviderError(400, "Text blocks must not be empty.")
        return ParsedRequest(
            model=body["model"],
            tools=[tool["name"] for tool in tools],
            entries=[_entry(message) for message in body["messages"]],
            blocks=[{name: value for name, value in block.items() if name != "cache_control"} for block in blocks],
            marked=marked,
        )

    def respond(self, reply: ScriptedReply, body: Json) -> Response:
        return event_stream(_events(reply))

    def error(self, refusal: ProviderError) -> Json:
        kind = ERROR_TYPES.get(refusal.status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": str(refusal)}}


def _blocks(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _entry(message: Json) -> HistoryEntry:
    blocks = _blocks(message["content"])
    if not blocks and message["role"] != "system":
        raise ProviderError(400, "Messages must not be empty.")
    if any(not isinstance(block["input"], dict) for block in blocks if block["type"] == "tool_use"):
        raise ProviderError(400, "A tool's input must be an object.")
    return HistoryEntry(
        from_model=message["role"] == "assistant" and blocks[0].get("text") != NOT_THE_MODELS,
        calls=tuple(block["id"] for block in blocks if block["type"] == "tool_use"),
        results=tuple(block["tool_use_id"] for block in blocks if block["type"] == "tool_result"),
    )


def _content(reply: ScriptedReply) -> Iterator[tuple[Json, Json]]:
    """Each block as it opens, and the delta that fills it."""
    if reply.turn.text:
        yield {"type": "text", "text": ""}, {"type": "text_delta", "text": reply.turn.text}
    for index, call in enumerate(reply.turn.calls):
        opening = {"type": "tool_use", "id": reply.call_id(index), "name": call.name, "input": {}}
        yield opening, {"type": "input_json_delta", "partial_json": call.arguments}


def _events(reply: ScriptedReply) -> Iterator[Json]:
    usage = {
        "input_tokens": reply.input_tokens - reply.cache_read_tokens - reply.cache_write_tokens,
        "cache_read_input_tokens": reply.cache_read_tokens,
        "cache_creation_input_tokens": reply.cache_write_tokens,
        "output_tokens": 1,
    }
    message = {"id": f"msg_{reply.id}", "type": "message", "role": "assistant", "model": reply.model}
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None, "usage": usage}}
    for index, (opening, delta) in enumerate(_content(reply)):
        yield {"type": "content_block_start", "index": index, "content_block": opening}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    if reply.turn.ending == "error":
        yield {"type": "error", "error": reply.error}
    if reply.turn.ending in ("error", "broken off"):
        return
    reason = STOP_REASONS.get(reply.turn.ending, "tool_use" if reply.turn.calls else "end_turn")
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": reason, "stop_sequence": None},
        "usage": {"output_tokens": reply.output_tokens},
    }
    yield {"type": "message_stop"}
