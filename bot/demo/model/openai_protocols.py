"""OpenAI's Chat Completions and Responses protocols. Only the second is also streamed."""

import time
from collections.abc import Iterator, Mapping

from starlette.responses import JSONResponse, Response

from bot.demo.model.wire import HistoryEntry, ParsedRequest, ProviderError, ScriptedReply, bearer_key, event_stream
from stages.toolkit.base.json_object import Json

FINISH_REASONS = {"cut off": "length", "context full": "length", "refused": "content_filter"}
INCOMPLETE = {"cut off": "max_output_tokens", "context full": "max_output_tokens", "refused": "content_filter"}
ERROR_CODES = {401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}


class OpenAI:
    def key(self, headers: Mapping[str, str]) -> str | None:
        return bearer_key(headers)

    def error(self, refusal: ProviderError) -> Json:
        kind = "server_error" if refusal.status >= 500 else "invalid_request_error"
        code = refusal.code or ERROR_CODES.get(refusal.status)
        return {"error": {"message": str(refusal), "type": kind, "param": None, "code": code}}


class ChatCompletionsProtocol(OpenAI):
    def parse(self, body: Json) -> ParsedRequest:
        if body.get("stream"):
            raise ProviderError(400, "The scripted model does not stream this protocol.")
        tools = body.get("tools", [])
        entries = [
            HistoryEntry(
                from_model=message["role"] == "assistant",
                calls=tuple(call["id"] for call in message.get("tool_calls", [])),
                results=(message["tool_call_id"],) if message["role"] == "tool" else (),
            )
            for message in body["messages"]
        ]
        return ParsedRequest(
            body["model"], [tool["function"]["name"] for tool in tools], entries, tools + body["messages"]
        )

    def respond(self, reply: ScriptedReply, body: Json) -> Response:
        turn = reply.turn
        message: Json = {"role": "assistant", "content": turn.text or None}
        for index, call in enumerate(turn.calls):
            function = {"name": call.name, "arguments": call.arguments}
            message.setdefault("tool_calls", []).append(
                {"id": reply.call_id(index), "type": "function", "function": function}
            )
        reason = FINISH_REASONS.get(turn.ending, "tool_calls" if turn.calls else "stop")
        return _whole(
            reply,
            {
                "id": f"chatcmpl-{reply.id}",
                "object": "chat.completion",
                "created": int(time.time()),
                "model": reply.model,
                "choices": [{"index": 0, "message": message, "finish_reason": reason}],
                "usage": _usage(reply, "prompt_tokens", "completion_tokens"),
            },
        )


class ResponsesProtocol(OpenAI):
    def parse(self, body: Json) -> ParsedRequest:
        tools = body.get("tools", [])
        entries = []
        for item in body["input"]:
            kind = item.get("type", "")
            entries.append(
                HistoryEntry(
                    from_model=item.get("role") == "assistant" or kind.endswith("_call"),
                    calls=(item["call_id"],) if kind.endswith("_call") else (),
                    results=(item["call_id"],) if kind.endswith("_call_output") else (),
                )
            )
        blocks = [*tools, body.get("instructions"), *body["input"]]
        return ParsedRequest(body["model"], list(_names([*tools, *body["input"]])), entries, blocks)

    def respond(self, reply: ScriptedReply, body: Json) -> Response:
        incomplete = INCOMPLETE.get(reply.turn.ending)
        status = "incomplete" if incomplete else "completed"
        response = {
            "id": f"resp_{reply.id}",
            "object": "response",
            "created_at": int(time.time()),
            "model": reply.model,
            "status": status,
            "incomplete_details": {"reason": incomplete} if incomplete else None,
            "output": [{**item, "status": status} for item in _output(reply)],
            "parallel_tool_calls": True,
            "tool_choice": body.get("tool_choice", "auto"),
            "tools": body.get("tools", []),
            "usage": _usage(reply, "input_tokens", "output_tokens"),
        }
        return event_stream(_events(reply, response)) if body.get("stream") else _whole(reply, response)


def _names(items: list[Json]) -> Iterator[str]:
    """The names of the tools, which may be among the input and in namespaces."""
    for item in items:
        if item.get("type") in ("function", "custom"):
            yield item["name"]
        yield from _names(item.get("tools", []))


def _output(reply: ScriptedReply) -> Iterator[Json]:
    if reply.turn.text:
        content = [{"type": "output_text", "text": reply.turn.text, "annotations": []}]
        yield {"type": "message", "id": f"msg_{reply.id}", "role": "assistant", "content": content}
    for index, call in enumerate(reply.turn.calls):
        kind, field = ("custom_tool_call", "input") if call.freeform else ("function_call", "arguments")
        ids = {"id": f"fc_{reply.id}_{index}", "call_id": reply.call_id(index)}
        yield {"type": kind, **ids, "name": call.name, field: call.arguments}


def _events(reply: ScriptedReply, response: Json) -> Iterator[Json]:
    begun: Json = {**response, "status": "in_progress", "output": [], "usage": None}
    yield {"type": "response.created", "response": begun}
    for index, item in enumerate(response["output"]):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    if reply.turn.ending == "error":
        yield {"type": "response.failed", "response": {**begun, "status": "failed", "error": reply.error}}
    elif reply.turn.ending != "broken off":
        yield {"type": f"response.{response['status']}", "response": response}


def _whole(reply: ScriptedReply, body: Json) -> Response:
    if reply.turn.ending == "error":
        return JSONResponse({"error": reply.error}, 500)
    response = JSONResponse(body)
    if reply.turn.ending == "broken off":
        return Response(response.body[: len(response.body) // 2], media_type=response.media_type)
    return response


def _usage(reply: ScriptedReply, sent: str, received: str) -> Json:
    return {
        sent: reply.input_tokens,
        f"{sent}_details": {"cached_tokens": reply.cache_read_tokens, "cache_write_tokens": reply.cache_write_tokens},
        received: reply.output_tokens,
        f"{received}_details": {"reasoning_tokens": 0},
        "total_tokens": reply.input_tokens + reply.output_tokens,
    }
