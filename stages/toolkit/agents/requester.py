"""Gets the built-in agent its next reply, and makes room when the context is full."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from pydantic_ai.exceptions import ModelAPIError
from pydantic_ai.messages import InstructionPart, ModelResponse
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import GenerateToolJsonSchema, ToolDefinition

from stages.toolkit.agents.history import History
from stages.toolkit.agents.outages import is_too_large, may_be_about_images, too_large
from stages.toolkit.agents.sender import RequestSender

COMPACT_AT_SHARE = 0.7  # of the model's context


class Requester:
    def __init__(self, sender: RequestSender[Any], tools: Mapping[str, type[BaseModel]]) -> None:
        call = sender.call
        self._sender = sender
        definitions = [_define(name, arguments) for name, arguments in tools.items()]
        self._parameters = ModelRequestParameters(
            function_tools=definitions, instruction_parts=[InstructionPart(call.instructions)]
        )
        schemas = json.dumps([(tool.name, tool.description, tool.parameters_json_schema) for tool in definitions])
        self.history = History(
            sender.prompt, call.images, len((call.instructions + schemas).encode()), sender.transcript
        )

    async def next_reply(self) -> ModelResponse:
        sender, estimate = self._sender, self.history.estimate
        if estimate.tokens() > min(
            sender.limits.compact_at_tokens, sender.connection.context_tokens * COMPACT_AT_SHARE
        ):
            self.history.compact()
        while _filled_the_context(reply := await sender.send(estimate, self._request, self._shrink)):
            if not self._make_room():
                raise too_large(sender.connection.model)
        return reply

    async def _request(self) -> ModelResponse:
        return await self._sender.connection.request(self._sender.call.name, self.history.messages, self._parameters)

    def _shrink(self, error: ModelAPIError) -> bool:
        if is_too_large(error):
            return self._make_room()
        return may_be_about_images(error) and self.history.drop_images()

    def _make_room(self) -> bool:
        return self.history.compact(1) or self.history.compact(0) or self.history.drop_images()


def _filled_the_context(reply: ModelResponse) -> bool:
    """Whether the context ran out in mid-reply. That is reported as a cut-off, but a shorter reply would not help."""
    return (reply.provider_details or {}).get("finish_reason") == "model_context_window_exceeded"


def schema_of(model: type[BaseModel]) -> dict[str, Any]:
    return model.model_json_schema(schema_generator=GenerateToolJsonSchema)


def _define(name: str, arguments: type[BaseModel]) -> ToolDefinition:
    schema = schema_of(arguments)
    description = schema.pop("description", "")
    if name == "answer":
        description = f"Finish by giving your result. {description}".strip()
    # Strict mode takes only a subset of JSON Schema, and every reply is validated here anyway.
    return ToolDefinition(name=name, description=description, parameters_json_schema=schema, strict=False)
