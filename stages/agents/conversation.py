"""The agent's loop: ask the model, run its tools, and end on a valid answer or a named failure."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Generic

from pydantic import BaseModel, ValidationError
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, ToolCallPart, ToolReturnPart, UserPromptPart

from stages.agents.connection import Connection
from stages.agents.files import ToolError
from stages.agents.interface import (
    AgentCall,
    AgentFailed,
    AgentResult,
    GaveUp,
    LimitReached,
    MalformedAnswer,
    ProviderFailed,
    T,
)
from stages.agents.limits import SPLIT_THE_WORK, Limits
from stages.agents.requester import Requester
from stages.agents.tools import TOOLS, Bench

TIMES_ASKED_AGAIN = 2
ERRORS_SHOWN = 10
NO_CALL = "A reply without a tool call is not read. Call `answer` with your result, or `give_up`."
CUT_OFF = "The reply was cut off at the output limit, so none of it was used. Send less at a time."


class GiveUp(BaseModel):
    """Stop, and say why, if this cannot be done honestly as asked. That is always better than a faked result."""

    reason: str


class Conversation(Generic[T]):
    def __init__(
        self, call: AgentCall[T], connection: Connection, limits: Limits, redact: Callable[[str], str]
    ) -> None:
        self._call = call
        self._model = str(connection.model)
        self._limits = limits
        self._redact = redact
        self._tools = TOOLS[call.access]
        self._bench = Bench(call.worktree, call.access) if call.worktree else None
        self._requester = Requester(call, {**self._tools, "answer": call.answer, "give_up": GiveUp}, connection, limits)
        self._history = self._requester.history
        self._malformed_in_a_row = 0

    async def run(self) -> AgentResult[T]:
        try:
            answer = await self._converse()
        except AgentFailed as failure:
            failure.usage, failure.transcript = self._requester.usage, self._transcript()
            raise
        return AgentResult(answer, self._requester.usage, self._model, self._transcript())

    def _transcript(self) -> str:
        return self._redact(f"--- instructions\n{self._call.instructions}\n\n{self._history.transcript}\n")

    async def _converse(self) -> T:
        try:
            async with asyncio.timeout(self._limits.seconds) as deadline:
                while (answer := await self._take(await self._requester.next_reply(deadline))) is None:
                    pass
        except TimeoutError:
            if not deadline.expired():
                raise
            minutes = self._limits.seconds / 60
            raise LimitReached(f"The agent gave no answer in {minutes:.0f} minutes. {SPLIT_THE_WORK}") from None
        return answer

    async def _take(self, reply: ModelResponse) -> T | None:
        """Act on one reply, and return its answer if it holds a valid one."""
        calls = reply.tool_calls
        self._history.add(_without_blanks(reply))
        if reply.finish_reason == "content_filter":
            raise ProviderFailed(
                f"The content filter of {self._model} stopped its reply. Reword the story, or set another ARCUS_MODEL."
            )
        if reply.finish_reason == "length" or not calls:
            self._ask_again(calls, CUT_OFF if reply.finish_reason == "length" else NO_CALL)
            return None

        ending = [call for call in calls if call.tool_name in ("answer", "give_up")]
        # One after another, in the model's order, so that writes cannot race.
        results = [await self._use_tool(call) for call in calls if call not in ending]
        if results:
            self._history.add(ModelRequest(parts=results))
        if not ending:
            self._malformed_in_a_row = 0
        elif any(result.outcome == "failed" for result in results):
            self._ask_again(ending, "Not taken, because a tool call beside it failed.")
        else:
            return self._finish(ending)
        return None

    async def _use_tool(self, call: ToolCallPart) -> ToolReturnPart:
        if self._bench is None or call.tool_name not in self._tools:
            return _failed(call, f"There is no such tool. Use {', '.join([*self._tools, 'answer', 'give_up'])}.")
        try:
            tool = self._tools[call.tool_name].model_validate_json(_arguments(call))
            return ToolReturnPart(call.tool_name, await tool.use(self._bench), call.tool_call_id)
        except ValidationError as error:
            return _failed(call, _explain(error))
        except ToolError as error:
            return _failed(call, str(error))

    def _finish(self, ending: list[ToolCallPart]) -> T | None:
        if len(ending) > 1:
            self._ask_again(ending, "Call `answer` or `give_up` exactly once, with the whole result.")
            return None
        try:
            if ending[0].tool_name == "give_up":
                raise GaveUp(self._redact(GiveUp.model_validate_json(_arguments(ending[0])).reason))
            return self._call.answer.model_validate_json(_arguments(ending[0]))
        except ValidationError as error:
            self._ask_again(ending, _explain(error))
            return None

    def _ask_again(self, calls: list[ToolCallPart], fault: str) -> None:
        results = [_failed(call, fault) for call in calls]
        self._history.add(ModelRequest(parts=results) if results else ModelRequest(parts=[UserPromptPart(fault)]))
        self._malformed_in_a_row += 1
        if self._malformed_in_a_row > TIMES_ASKED_AGAIN:
            raise MalformedAnswer(
                f"{self._model} gave no valid answer in {self._malformed_in_a_row} tries. Try again, or set "
                f"ARCUS_MODEL to a stronger model. It was last told: {self._redact(fault)}"
            ) from None


def _without_blanks(reply: ModelResponse) -> ModelResponse:
    """Models do send blank text and empty turns, which providers then refuse in a history."""
    parts = [part for part in reply.parts if not isinstance(part, TextPart) or part.content.strip()]
    if not any(isinstance(part, TextPart | ToolCallPart) for part in parts):
        parts = [TextPart("(empty reply)")]
    return replace(reply, parts=parts)


def _arguments(call: ToolCallPart) -> str:
    """The JSON as the model wrote it, so that an error can point into it."""
    return call.args if call.args and isinstance(call.args, str) else call.args_as_json_str()


def _failed(call: ToolCallPart, why: str) -> ToolReturnPart:
    return ToolReturnPart(call.tool_name, why, call.tool_call_id, outcome="failed")


def _explain(error: ValidationError) -> str:
    faults = [f"- {'.'.join(map(str, fault['loc'])) or 'arguments'}: {fault['msg']}" for fault in error.errors()]
    return "\n".join(["Invalid arguments. Correct them and call again.", *faults[:ERRORS_SHOWN]])
