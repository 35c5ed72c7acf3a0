"""OpenAI's Chat Completions and Responses protocols, unstreamed."""

import time
from collections.abc import Mapping

from starlette.responses import JSONResponse, Response

from bot.demo.model.wire import Entry, Prompt, Refusal, Reply, bearer_key
from bot.json_object import Json

ERROR_CODES = {401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}


class OpenAI:
    def key(self, headers: Mapping[str, str]) -> str | None:
        return bearer_key(headers)

    def error(self, refusal: Refusal) -> Json:
        kind = "server_error" if refusal.status >= 500 else "invalid_request_error"
        code = refusal.code or ERROR_CODES.get(refusal.status)
        return {"error": {"message": str(refusal), "type": kind, "param": None, "code": code}}


class ChatCompletions(OpenAI):
    def parse(self, body: Json) -> Prompt:
        _refuse_streaming(body)
        tools = body.get("tools", [])
        entries = [
            Entry(
                from_model=message["role"] == "assistant",
                calls=tuple(call["id"] for call in message.get("tool_calls", [])),
                results=(message["tool_call_id"],) if message["role"] == "tool" else (),
            )
            for message in body["messages"]
        ]
        return Prompt(body["model"], [tool["function"]["name"] for tool in tools], entries, tools + body["messages"])

    def respond(self, reply: Reply, body: Json) -> Response:
        turn = reply.turn
        message: Json = {"role": "assistant", "content": turn.text or None}
        for index, call in enumerate(turn.calls):
            function = {"name": call.name, "arguments": call.arguments}
            message.setdefault("tool_calls", []).append(
                {"id": reply.call_id(index), "type": "function", "function": function}
            )
        reason = "length" if turn.cut_off else "tool_calls" if turn.calls else "stop"
        return JSONResponse(
            {
                "id": f"chatcmpl-{reply.id}",
                "object": "chat.completion",
                "created": int(time.time()),
                "model": reply.model,
                "choices": [{"index": 0, "message": message, "finish_reason": reason}],
                "usage": _usage(reply, "prompt_tokens", "completion_tokens"),
            }
        )


class Responses(OpenAI):
    def parse(self, body: Json) -> Prompt:
        _refuse_streaming(body)
        tools = body.get("tools", [])
        entries = [
            Entry(
                from_model=item.get("role") == "assistant" or item.get("type") == "function_call",
                calls=(item["call_id"],) if item.get("type") == "function_call" else (),
                results=(item["call_id"],) if item.get("type") == "function_call_output" else (),
            )
            for item in body["input"]
        ]
        blocks = [*tools, body.get("instructions"), *body["input"]]
        return Prompt(body["model"], [tool["name"] for tool in tools], entries, blocks)

    def respond(self, reply: Reply, body: Json) -> Response:
        turn = reply.turn
        output: list[Json] = []
        if turn.text:
            content = [{"type": "output_text", "text": turn.text, "annotations": []}]
            output.append({"type": "message", "id": f"msg_{reply.id}", "role": "assistant", "content": content})
        for index, call in enumerate(turn.calls):
            ids = {"id": f"fc_{reply.id}_{index}", "call_id": reply.call_id(index)}
            output.append({"type": "function_call", **ids, "name": call.name, "arguments": call.arguments})
        status = "incomplete" if turn.cut_off else "completed"
        return JSONResponse(
            {
                "id": f"resp_{reply.id}",
                "object": "response",
                "created_at": int(time.time()),
                "model": reply.model,
                "status": status,
                "incomplete_details": {"reason": "max_output_tokens"} if turn.cut_off else None,
                "output": [{**item, "status": status} for item in output],
                "parallel_tool_calls": True,
                "tool_choice": body.get("tool_choice", "auto"),
                "tools": body.get("tools", []),
                "usage": _usage(reply, "input_tokens", "output_tokens"),
            }
        )


def _refuse_streaming(body: Json) -> None:
    if body.get("stream"):
        raise Refusal(400, "The scripted model does not stream this protocol.")


def _usage(reply: Reply, sent: str, received: str) -> Json:
    return {
        sent: reply.input_tokens,
        f"{sent}_details": {"cached_tokens": reply.cache_read_tokens, "cache_write_tokens": reply.cache_write_tokens},
        received: reply.output_tokens,
        f"{received}_details": {"reasoning_tokens": 0},
        "total_tokens": reply.input_tokens + reply.output_tokens,
    }
