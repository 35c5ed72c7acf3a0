"""The messages that the built-in agent sends with each request, and how they are compacted."""

from collections.abc import Iterable, Sequence

from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ModelResponsePart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from stages.toolkit.agents.token_estimate import IMAGE_BYTES, TokenEstimate
from stages.toolkit.agents.transcript import Transcript, text_of
from stages.toolkit.base.image import Image

KEPT_CHARACTERS = 300
RECENT_TURNS = 4
NO_VISION = "(The story's images are left out, as this model cannot be shown them. Work from its text.)"


class History:
    def __init__(self, prompt: str, images: Sequence[Image], fixed_bytes: int, transcript: Transcript) -> None:
        """`fixed_bytes` is the size of what every request repeats: the instructions and the tools."""
        self.messages: list[ModelMessage] = []
        self.estimate = TokenEstimate(fixed_bytes + len(images) * IMAGE_BYTES)
        self._prompt = prompt
        self._images = len(images)
        self._transcript = transcript  # it keeps what is compacted here
        self.add(ModelRequest(parts=[first_message(prompt, images)]))

    def add(self, message: ModelMessage) -> None:
        self.messages.append(message)
        self.estimate.resize(self.estimate.size + size_of([message]))
        self._transcript.add(message.parts)

    def drop_images(self) -> bool:
        """Take the images out of the prompt, and return whether there were any."""
        if not self._images:
            return False
        self.messages[0] = ModelRequest(parts=[UserPromptPart(f"{self._prompt}\n\n{NO_VISION}")])
        self.estimate.resize(self.estimate.size - self._images * IMAGE_BYTES + len(NO_VISION))
        self._transcript.add([UserPromptPart(NO_VISION)])
        self._images = 0
        return True

    def compact(self, recent_turns: int = RECENT_TURNS) -> bool:
        """Shorten all but the prompt and the recent turns, and return whether that was done.

        No model is paid for a summary: every step stays in view, and a tool can be called again.
        """
        end = max(1, len(self.messages) - 2 * recent_turns)
        old = self.messages[1:end]
        short = [_shorten(message) for message in old]
        saved = size_of(old) - size_of(short)
        if saved < self.estimate.size / 10:  # not worth losing the provider's cache for
            return False
        self.messages[1:end] = short
        self.estimate.resize(self.estimate.size - saved)
        return True


def first_message(prompt: str, images: Sequence[Image]) -> UserPromptPart:
    """Make the prompt, with each image before it under the name that the story gives it."""
    shown = [item for each in images for item in (each.name, BinaryContent(each.content, media_type=each.media_type))]
    return UserPromptPart([*shown, prompt] if shown else prompt)


def size_of(messages: Iterable[ModelMessage]) -> int:
    return sum(len(text_of(part).encode()) for message in messages for part in message.parts)


def _shorten(message: ModelMessage) -> ModelMessage:
    if isinstance(message, ModelResponse):
        return ModelResponse(parts=_shorten_reply(message.parts))
    parts = list(message.parts)
    for index, part in enumerate(parts):
        if isinstance(part, ToolReturnPart):
            parts[index] = ToolReturnPart(part.tool_name, _clip(text_of(part)), part.tool_call_id, outcome=part.outcome)
    return ModelRequest(parts=parts)


def _shorten_reply(parts: Sequence[ModelResponsePart]) -> list[ModelResponsePart]:
    """Drop the reasoning and the provider's item ids. With the ids, the provider would require the reasoning."""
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
