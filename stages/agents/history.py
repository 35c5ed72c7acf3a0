"""A conversation's messages: what is sent, how large it is, and how it shrinks."""

import json
from collections.abc import Iterable, Sequence

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ModelResponsePart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

BYTES_PER_TOKEN = 4  # typical; the least is 1
KEPT_CHARACTERS = 300
RECENT_TURNS = 4

Part = ModelRequestPart | ModelResponsePart


class History:
    def __init__(self, prompt: str, fixed_bytes: int) -> None:
        """`fixed_bytes` is the size of what every request repeats: the instructions and the tools."""
        self.messages: list[ModelMessage] = []
        self.size = fixed_bytes
        self._transcript: list[str] = []
        self._counted_tokens = self._counted_size = 0
        self.add(ModelRequest(parts=[UserPromptPart(prompt)]))

    @property
    def transcript(self) -> str:
        """All that was said, whatever has been compacted since."""
        return "\n\n".join(self._transcript)

    def add(self, message: ModelMessage) -> None:
        if isinstance(message, ModelResponse) and message.usage.input_tokens:
            self._counted_tokens, self._counted_size = message.usage.input_tokens, self.size
        self.messages.append(message)
        self.size += size_of([message])
        self._transcript += [f"--- {_heading(part)}\n{text}" for part in message.parts if (text := _text(part))]
        if isinstance(message, ModelResponse):
            # Hidden reasoning is sent back too, and only the provider's count shows it.
            self._counted_tokens += message.usage.output_reasoning_tokens

    def tokens(self, bytes_per_token: int = BYTES_PER_TOKEN) -> int:
        """The provider's last count, plus an estimate for what came since."""
        return self._counted_tokens + (self.size - self._counted_size) // bytes_per_token

    def compact(self, recent_turns: int = RECENT_TURNS) -> bool:
        """Shorten all but the prompt and the recent turns, and say whether that was done.

        Every step stays in view, and what a tool said can be asked for again, so no model is paid for a summary.
        """
        end = max(1, len(self.messages) - 2 * recent_turns)
        old = self.messages[1:end]
        short = [_shorten(message) for message in old]
        saved = size_of(old) - size_of(short)
        if saved < self.size / 10:  # not worth losing the provider's cache for
            return False
        self.messages[1:end] = short
        self.size -= saved
        self._counted_tokens = self._counted_size = 0
        return True


def size_of(messages: Iterable[ModelMessage]) -> int:
    return sum(len(_text(part).encode()) for message in messages for part in message.parts)


def _heading(part: Part) -> str:
    match part:
        case ToolCallPart():
            return f"model calls {part.tool_name}"
        case ToolReturnPart():
            return f"{part.tool_name} returns"
        case UserPromptPart():
            return "Arcus"
        case _:
            return "model"


def _text(part: Part) -> str:
    match part:
        case ToolCallPart():
            return part.args if isinstance(part.args, str) else json.dumps(part.args or {}, ensure_ascii=False)
        case UserPromptPart() | ToolReturnPart() | TextPart() | ThinkingPart():
            return str(part.content)
        case _:
            return ""


def _shorten(message: ModelMessage) -> ModelMessage:
    if isinstance(message, ModelResponse):
        return ModelResponse(parts=_shorten_reply(message.parts))
    return ModelRequest(
        parts=[
            ToolReturnPart(part.tool_name, _clip(_text(part)), part.tool_call_id, outcome=part.outcome)
            if isinstance(part, ToolReturnPart)
            else part
            for part in message.parts
        ]
    )


def _shorten_reply(parts: Sequence[ModelResponsePart]) -> list[ModelResponsePart]:
    """Reasoning goes, and with it the provider's item ids, which would demand it back."""
    short: list[ModelResponsePart] = []
    for part in parts:
        if isinstance(part, TextPart):
            short.append(TextPart(part.content))
        elif isinstance(part, ToolCallPart):
            arguments = {
                name: _clip(value) if isinstance(value, str) else value for name, value in part.args_as_dict().items()
            }
            short.append(ToolCallPart(part.tool_name, arguments, part.tool_call_id))
    return short


def _clip(text: str) -> str:
    note = "… [the rest was dropped from this history to save room]"
    return text if len(text) <= KEPT_CHARACTERS + len(note) else text[:KEPT_CHARACTERS] + note
