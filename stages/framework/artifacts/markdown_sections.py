"""Read the Markdown that people edit as sections, lists and fields, and write it so that it reads back the same."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, StringConstraints, ValidationError

from stages.toolkit.base.markdown import BLOCK_PARSERS
from stages.toolkit.base.untrusted import visible

MAX_CHARACTERS = 1_000_000

_BLOCKS = BLOCK_PARSERS[False]
_BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+")
_FIELD = re.compile(r"[*_]*+(?P<key>[^\W\d_][\w ]*+)[*_]*+\s*+[:：](?:\*\*)?\s*(?P<value>.*)", re.DOTALL)

M = TypeVar("M", bound=BaseModel)


class UnreadableArtifact(Exception):
    """An artifact does not parse."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")
        self.line, self.cause = line, cause


def _one_line(text: str) -> str:
    """Join the lines into one. Spaces within a line are kept, since they may be part of an exact value."""
    return " ".join(filter(None, map(str.strip, visible(text).splitlines())))


def _contained(text: str) -> str:
    """Escape headings and close open fences, so that the text cannot spill into the next section."""
    lines = visible(text).strip().split("\n")
    for token in _BLOCKS.parse("\n".join([*lines, "", "end"])):
        if token.level == 0 and token.map:
            if token.type == "heading_open" and token.tag in ("h1", "h2", "h3"):
                lines[token.map[0]] = "\\" + lines[token.map[0]].lstrip()
            elif token.type == "fence" and token.map[1] > len(lines):
                lines.append(token.markup)
    return "\n".join(lines)


def _filled(text: str) -> str:
    if not text:
        raise ValueError("must not be empty")
    return text


Line = Annotated[str, AfterValidator(_one_line), AfterValidator(_filled)]
Prose = Annotated[str, AfterValidator(_contained)]
Name = Annotated[Line, StringConstraints(pattern=r"^[^`]+$")]  # a path, a glob or a test's id


@dataclass(frozen=True)
class Item:
    """One entry of a list, with the line on which it starts."""

    line: int
    text: str

    def match(self, pattern: str, form: str) -> re.Match[str]:
        """Match the whole entry, or raise an error that shows the expected `form`."""
        if found := re.fullmatch(pattern, self.text, re.IGNORECASE | re.DOTALL):
            return found
        raise UnreadableArtifact(self.line, f"expected the form `{form}`")


@dataclass(frozen=True)
class Section:
    """A heading and the lines under it."""

    title: str
    line: int  # of the heading; the body starts on the next
    lines: list[str]

    @classmethod
    def of(cls, text: str) -> Self:
        """Return a whole document as one section."""
        if len(text) > MAX_CHARACTERS:
            raise UnreadableArtifact(1, f"the file is longer than {MAX_CHARACTERS:,} characters")
        return cls("", 0, visible(text).split("\n"))

    def split(self, level: int) -> tuple[Self, list[Self]]:
        """Return the text before the first heading of this level, and the section under each such heading."""
        starts = _headings(tuple(self.lines), level)
        ends = [start for start, _ in starts] + [len(self.lines)]
        sections = [
            type(self)(title.strip(), self.line + start + 1, self.lines[start + 1 : end])
            for (start, title), end in zip(starts, ends[1:], strict=True)
        ]
        return type(self)(self.title, self.line, self.lines[: ends[0]]), sections

    def parts(self, known: Sequence[str]) -> tuple[Self, dict[str, Self]]:
        """Return the document's head, and each known `##` section. A missing section is empty."""
        _, titled = self.split(1)
        head, sections = self.split(2)
        if titled and titled[0].line <= len(head.lines):
            head = type(self)(titled[0].title, titled[0].line, head.lines[titled[0].line :])
        found: dict[str, Self] = {}
        for section in sections:
            name = next((name for name in known if _key(name) == _key(section.title)), None)
            if name is None:
                raise UnreadableArtifact(
                    section.line, f"unknown section `{section.title}`; there are {', '.join(known)}"
                )
            if name in found:
                raise UnreadableArtifact(section.line, f"the section `{name}` stands twice")
            found[name] = section
        return head, {name: found.get(name, type(self)(name, 1, [])) for name in known}

    @property
    def prose(self) -> str:
        return "\n".join(self.lines).strip()

    def items(self, also_starts: str = r"(?!)") -> list[Item]:
        """Return a list's entries. A wrapped line continues its entry, unless it matches `also_starts`."""
        items: list[tuple[int, list[str]]] = []
        follows_text = False
        for number, line in enumerate(self.lines, self.line + 1):
            bullet = _BULLET.match(line)
            if follows_text and line.strip() and not bullet and not re.match(also_starts, line.strip(), re.IGNORECASE):
                items[-1][1].append(line.strip())
            elif line.strip():
                items.append((number, [line[bullet.end() if bullet else 0 :].strip()]))
            follows_text = bool(line.strip())
        return [Item(number, " ".join(lines)) for number, lines in items]

    def texts(self) -> list[str]:
        return [item.text for item in self.items()]

    def fields(self, known: Sequence[str]) -> tuple[dict[str, Item], str]:
        """Return the `- Key: value` lines that open the section, and the prose after them."""
        first = next((index for index, line in enumerate(self.lines) if line.strip()), len(self.lines))
        end = next((index for index, line in enumerate(self.lines) if index > first and not line.strip()), None)
        found: dict[str, Item] = {}
        for item in type(self)(self.title, self.line, self.lines[:end]).items(also_starts="|".join(known)):
            field = _FIELD.fullmatch(item.text)
            name = next((name for name in known if field and _key(name) == _key(field["key"])), None)
            if field is None or name is None or name in found:
                raise UnreadableArtifact(item.line, f"expected each of these at most once: {', '.join(known)}")
            found[name] = Item(item.line, field["value"].strip())
        return found, "\n".join(self.lines[end:] if end else []).strip()


def _key(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()


def validated(model: type[M], line: int, values: Mapping[str, Any]) -> M:
    """Build a model, and report a validation error as a fault on this line."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise UnreadableArtifact(line, f"{where}: {first['msg']}".removeprefix(": ")) from None


def read_names(text: str) -> list[str]:
    """Read a list such as "`a.py`, b.py". The word "none" is an empty list."""
    if _key(text) in ("", "none") and "`" not in text:
        return []
    found = (quoted or bare.strip() for quoted, bare in re.findall(r"`([^`]+)`|([^,，、`]+)", text))
    return [name for name in found if name]


def write_names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names) or "none"


def bullets(texts: Iterable[str]) -> str:
    return "\n".join(f"- {text}" for text in texts)


def field_lines(fields: Mapping[str, object]) -> str:
    return bullets(f"{key}: {value}" for key, value in fields.items() if value)


def blocks(*parts: str) -> str:
    """Join the parts that are not empty into paragraphs."""
    return "\n\n".join(part for part in parts if part)


def folded(summary: str, body: str) -> str:
    """Return a block that is collapsed until it is clicked."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>" if body else ""


def document(title: str, head: str, sections: Mapping[str, str]) -> str:
    """Return a Markdown document, without its empty sections."""
    return blocks(f"# {title}", head, *(f"## {name}\n\n{body}" for name, body in sections.items() if body)) + "\n"


@lru_cache(128)  # Every step and every publish reads the same few documents.
def _headings(lines: tuple[str, ...], level: int) -> Sequence[tuple[int, str]]:
    tokens = _BLOCKS.parse("\n".join(lines))
    return [
        # The parser would drop the end of `# Allow a bare #`.
        (token.map[0], lines[token.map[0]].strip().removeprefix(token.markup))
        for token in tokens
        if token.type == "heading_open" and token.level == 0 and token.tag == f"h{level}" and token.map
    ]
