"""A stored transcript, cut into who said what."""

import json
import re
from dataclasses import dataclass

FOLDED_CHARACTERS = 3000
_SPEAKER = re.compile(r"(?:^|\n\n)--- (instructions|Arcus|model|model calls \S+|\S+ returns)\n")


@dataclass(frozen=True)
class Turn:
    speaker: str
    text: str

    @property
    def is_folded(self) -> bool:
        return self.speaker == "instructions" or len(self.text) > FOLDED_CHARACTERS

    @property
    def parts(self) -> dict[str, str]:
        """A tool's arguments one by one, so that code in them has its line ends. Else the text, under no name."""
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


def turns_of(transcript: str) -> list[Turn]:
    """What stands under no known heading is kept whole."""
    preface, *pieces = _SPEAKER.split(transcript)
    turns = [Turn("transcript", preface), *map(Turn, pieces[::2], pieces[1::2])]
    return [turn for turn in turns if turn.text]
