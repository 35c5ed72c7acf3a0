"""Records the messages of one call as text for people to read."""

import json
from collections.abc import Iterable

from pydantic_ai.messages import (
    BinaryContent,
    ModelRequestPart,
    ModelResponsePart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

Part = ModelRequestPart | ModelResponsePart


class Transcript:
    def __init__(self, instructions: str) -> None:
        self._entries = [f"--- instructions\n{instructions}"]

    def add(self, parts: Iterable[Part]) -> None:
        self._entries += [f"--- {_heading(part)}\n{text}" for part in parts if (text := text_of(part))]

    def __str__(self) -> str:
        return "\n\n".join(self._entries) + "\n"


def text_of(part: Part) -> str:
    match part:
        case ToolCallPart():
            return part.args if isinstance(part.args, str) else json.dumps(part.args or {}, ensure_ascii=False)
        case UserPromptPart(content=[*items]):
            return "\n".join("(an image)" if isinstance(item, BinaryContent) else str(item) for item in items)
        case UserPromptPart() | ToolReturnPart() | TextPart() | ThinkingPart():
            return str(part.content)
        case _:
            return ""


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
