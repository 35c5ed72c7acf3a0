"""Reads a story file."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bot.local.errors import CannotRun
from stages.framework.artifacts.access import MAX_STORY_BYTES
from stages.toolkit.base.untrusted import clean, redact

MAX_TITLE = 120
MAX_NAME = 40
_TITLE_FIELD = re.compile(r"(?im)^title:[ \t]*[\"']?(.*?)[\"']?$")
_FRONT_MATTER = re.compile(r"---\n[\w-]+:(?s:.*?)\n---\n")


@dataclass(frozen=True)
class Story:
    title: str
    text: str
    images: Mapping[str, str] = field(default_factory=dict)  # as artifacts

    @property
    def name(self) -> str:
        """The title as a slug. It takes the place of an issue's number in the branch's and spec folder's names."""
        title = unicodedata.normalize("NFKC", self.title).lower()
        # Letters, combining marks and numbers of any script are kept.
        words = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in title).split()
        return "-".join(words)[:MAX_NAME].rstrip("-") or "story"


def find_file(path: Path) -> Path:
    """Resolve a path, ignoring the case of its name: `story.md` finds `STORY.md`, as it does on macOS."""
    alike = [each for each in path.parent.glob("*") if each.name.casefold() == path.name.casefold()]
    return (alike[0] if len(alike) == 1 else path).resolve()


def read_story(path: Path) -> Story:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_STORY_BYTES + 1)
    except OSError as error:
        raise CannotRun(f"{path} cannot be read: {error.strerror}. Name a file that says what you want.") from None
    if len(content) > MAX_STORY_BYTES:
        raise CannotRun(f"{path} is larger than {MAX_STORY_BYTES:,} bytes. Shorten it, or split it into stories.")
    try:
        return parse_story(content.decode("utf-8-sig"), str(path))
    except UnicodeDecodeError:
        raise _not_text(str(path)) from None


def parse_story(written: str, source: str) -> Story:
    """Parse a story. Its title is the first line, or the `title` in an issue template's front matter."""
    if "\0" in written:
        raise _not_text(source)
    text = redact(clean(written)).strip()
    if front_matter := _FRONT_MATTER.match(text):
        lines = _TITLE_FIELD.findall(front_matter[0]) + text[front_matter.end() :].split("\n")
    else:
        lines = text.split("\n")
    title = next((line for line in lines if any(map(str.isalnum, line))), None)
    if title is None:
        raise CannotRun(f"{source} is empty. Write a title on its first line, and below it what you want.")
    return Story(" ".join(title.strip().lstrip("#").split())[:MAX_TITLE], f"{text}\n")


def _not_text(source: str) -> CannotRun:
    return CannotRun(f"{source} is not UTF-8 text. Save it as plain text or Markdown, in UTF-8.")
