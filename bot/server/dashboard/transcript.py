"""Splits a stored transcript into turns."""

import json
import re
from dataclasses import dataclass

FOLDED_CHARACTERS = 3000
_SPEAKER = re.compile(r"(?:^|\n\n)--- (instructions|Arcus|model|model calls \S+|\S+ returns)\n")


@dataclass(frozen=True)
class TranscriptTurn:
    speaker: str
    text: str

    @property
    def is_folded(self) -> bool:
        return self.speaker == "instructions" or len(self.text) > FOLDED_CHARACTERS

    @property
    def parts(self) -> dict[str, str]:
        """A tool call's arguments by name, so that code keeps its line ends. Any other text has the name ""."""
        try:
            arguments = json.loads(self.text) if self.speaker.startswith("model calls") else None
        except (ValueError, RecursionError):
            arguments = None
        if not isinstance(arguments, dict):
            return {"": self.text}
        return {
            name: value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
            for name, value in arguments.items()
        }


def turns_of(transcript: str) -> list[TranscriptTurn]:
    """Split at the speakers' headings. Text under no known heading is kept whole."""
    preface, *pieces = _SPEAKER.split(transcript)
    turns = [TranscriptTurn("transcript", preface), *map(TranscriptTurn, pieces[::2], pieces[1::2])]
    return [turn for turn in turns if turn.text]
