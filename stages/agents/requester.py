"""Gets one call its next reply: within its limits and the budget, through outages and a full context."""

import asyncio
import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from pydantic_ai.exceptions import ModelAPIError, ModelContextWindowExceededError
from pydantic_ai.messages import InstructionPart, ModelResponse
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import GenerateToolJsonSchema, ToolDefinition
from pydantic_ai.usage import RequestUsage

from stages.agents.connection import Connection
from stages.agents.history import BYTES_PER_TOKEN, History, size_of
from stages.agents.interface import AgentCall, LimitReached, Usage
from stages.agents.limits import Limits
from stages.agents.outages import Outage

# What a provider adds around the text: its own words on tools, and the frame of each message.
FRAMING_TOKENS = 1000


class Requester:
    def __init__(
        self, call: AgentCall[Any], tools: Mapping[str, type[BaseModel]], connection: Connection, limits: Limits
    ) -> None:
        self._call = call
        self._connection = connection
        self._limits = limits
        definitions = [_define(name, arguments) for name, arguments in tools.items()]
        self._parameters = ModelRequestParameters(
            function_tools=definitions, instruction_parts=[InstructionPart(call.instructions)]
        )
        schemas = json.dumps([(tool.name, tool.description, tool.parameters_json_schema) for tool in definitions])
        prompt = call.prompt.encode(errors="replace").decode()  # it may quote a file name that is not UTF-8
        self.history = History(prompt, fixed_bytes=len((call.instructions + schemas).encode()))
        self.usage = Usage()

    async def next_reply(self, deadline: asyncio.Timeout) -> ModelResponse:
        self._limits.check(self.usage)
        if self.history.tokens() > min(self._limits.compact_at_tokens, self._connection.context_tokens * 0.7):
            self.history.compact()
        outage = Outage(self._connection.model, self._limits)
        while True:
            try:
                return await self._metered_request()
            except ModelContextWindowExceededError:
                self._make_room()
            except ModelAPIError as error:
                seconds, why = outage.next_wait(error)
                deadline.reschedule((deadline.when() or 0) + seconds)
                if self._call.on_wait:
                    await self._call.on_wait(why)
                await asyncio.sleep(seconds)

    async def _metered_request(self) -> ModelResponse:
        history = self.history
        estimate = self._connection.highest_cost(history.tokens(bytes_per_token=1) + FRAMING_TOKENS)
        async with self._call.meter.reserve(estimate) as charge:
            reply = await self._connection.request(self._call.name, history.messages, self._parameters)
            tokens = reply.usage
            if not tokens.input_tokens:  # a server that reports no usage must not escape the limits
                tokens = RequestUsage(input_tokens=history.tokens(), output_tokens=size_of([reply]) // BYTES_PER_TOKEN)
            usage = self._connection.usage(tokens, history.size)
            self.usage += usage
            charge(usage)
        return reply

    def _make_room(self) -> None:
        if not any(self.history.compact(recent_turns) for recent_turns in (1, 0)):
            raise LimitReached(
                f"The work does not fit the context of {self._connection.model}. "
                "Split it into smaller tasks, or set ARCUS_MODEL to a model with a larger context."
            ) from None


def _define(name: str, arguments: type[BaseModel]) -> ToolDefinition:
    schema = arguments.model_json_schema(schema_generator=GenerateToolJsonSchema)
    description = schema.pop("description", "")
    if name == "answer":
        description = f"Finish by giving your result. {description}".strip()
    # Strict mode takes only a subset of JSON Schema, and every reply is validated here anyway.
    return ToolDefinition(name=name, description=description, parameters_json_schema=schema, strict=False)
