"""The built-in agent's loop: ask the model, run its tools, and end on a valid answer or a named failure."""

from dataclasses import replace
from typing import Generic

from pydantic import BaseModel, ValidationError
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, ToolCallPart, ToolReturnPart, UserPromptPart

from stages.toolkit.agents.files import ToolError
from stages.toolkit.agents.interface import GaveUp, T
from stages.toolkit.agents.invalid_answers import CUT_OFF, InvalidAnswers, explain
from stages.toolkit.agents.requester import Requester
from stages.toolkit.agents.sender import RequestSender
from stages.toolkit.agents.tools import TOOLS, ToolContext

NO_CALL = "A reply without a tool call is not read. Call `answer` with your result, or `give_up`."


class GiveUp(BaseModel):
    """Stop, and say why, if this cannot be done honestly as asked. That is always better than a faked result."""

    reason: str


class BuiltinAgentLoop(Generic[T]):
    def __init__(self, sender: RequestSender[T]) -> None:
        self._call = call = sender.call
        self._redact = sender.redact
        self._tools = TOOLS[call.access]
        self._tool_context = ToolContext(call.worktree, call.access) if call.worktree else None
        self._requester = Requester(sender, {**self._tools, "answer": call.answer, "give_up": GiveUp})
        self._history = self._requester.history
        self._invalid_answers = InvalidAnswers(sender)

    async def answer(self) -> T:
        while (answer := await self._act_on(await self._requester.next_reply())) is None:
            pass
        return answer

    async def _act_on(self, reply: ModelResponse) -> T | None:
        """Act on one reply, and return its answer if it holds a valid one."""
        calls = reply.tool_calls
        self._history.add(_without_blanks(reply))
        if reply.finish_reason == "length" or not calls:
            self._ask_again(calls, CUT_OFF if reply.finish_reason == "length" else NO_CALL)
            return None

        ending = [call for call in calls if call.tool_name in ("answer", "give_up")]
        # One after another, in the model's order, so that writes cannot race.
        results = [await self._use_tool(call) for call in calls if call not in ending]
        if results:
            self._history.add(ModelRequest(parts=results))
        if not ending:
            self._invalid_answers.reset()
        elif any(result.outcome == "failed" for result in results):
            self._ask_again(ending, "Not taken, because a tool call beside it failed.")
        else:
            return self._finish(ending)
        return None

    async def _use_tool(self, call: ToolCallPart) -> ToolReturnPart:
        if self._tool_context is None or call.tool_name not in self._tools:
            return _failed(call, f"There is no such tool. Use {', '.join([*self._tools, 'answer', 'give_up'])}.")
        try:
            tool = self._tools[call.tool_name].model_validate_json(_arguments(call))
            return ToolReturnPart(call.tool_name, await tool.use(self._tool_context), call.tool_call_id)
        except ValidationError as error:
            return _failed(call, explain(error))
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
            self._ask_again(ending, explain(error))
            return None

    def _ask_again(self, calls: list[ToolCallPart], fault: str) -> None:
        if calls:  # Providers require a result for every call.
            self._history.add(ModelRequest(parts=[_failed(call, fault) for call in calls]))
        else:
            self._history.add(ModelRequest(parts=[UserPromptPart(fault)]))
        self._invalid_answers.count(fault)


def _without_blanks(reply: ModelResponse) -> ModelResponse:
    """Drop blank text, and fill an empty reply. Models send both, and providers refuse them in a history."""
    parts = [part for part in reply.parts if not isinstance(part, TextPart) or part.content.strip()]
    if not any(isinstance(part, TextPart | ToolCallPart) for part in parts):
        parts = [TextPart("(empty reply)")]
    return replace(reply, parts=parts)


def _arguments(call: ToolCallPart) -> str:
    """Return the JSON as the model wrote it, so that an error can point into it."""
    return call.args if call.args and isinstance(call.args, str) else call.args_as_json_str()


def _failed(call: ToolCallPart, why: str) -> ToolReturnPart:
    return ToolReturnPart(call.tool_name, why, call.tool_call_id, outcome="failed")
