"""Finds the commands in a comment: at the start of a line, and never in a quote, in code or in hidden text."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

from handlers.commands.table import COMMANDS
from stages.toolkit.base.markdown import PieceKind, parse_markdown
from stages.toolkit.base.untrusted import clean, visible

_SPECS = {command.name: command for command in COMMANDS}
_QUOTING_TAGS = {"blockquote", "q", "details", "code", "pre", "kbd", "samp", "tt", "script", "style", "textarea"}
_MASK = "\0"

_PUNCTUATION = ".,:;!\u2026\u3001\u3002\uff01\uff0c\uff0e\uff1a\uff1b"
# A word, in plain or full-width letters. It ends at a space, an emoji or a script that is written without spaces.
_WORD = rf"([A-Za-z\uff21-\uff3a\uff41-\uff5a]++)(?:[{_PUNCTUATION}]*+(?=[\s\u2600-\U0010ffff]|$)|:(?!/))\s*"
_SLASH_WORD = re.compile(rf"(?! {{4}}| *\t)\s*[/\uff0f]{_WORD}")
_SECOND_WORD = re.compile(rf"[/\uff0f]?{_WORD}")

# In a reply by e-mail, nothing below one of these is the sender's own message.
_MAIL_FOOTER = re.compile(
    r"^(?:-- ?$|-{2,} ?(?:Original|Forwarded) Message ?-{2,}|Sent from my \w+|Get Outlook for \w+"
    r"|(?:_{10,}\n+)?\**From:.*\n\**(?:Sent|Date):)",
    re.MULTILINE | re.IGNORECASE,
)
_MAIL_ATTRIBUTION = re.compile(r"^On (?=.*\d)(?:.*\n)??.*wrote: *$(?P<quoted>\s*+>)?", re.MULTILINE)


@dataclass(frozen=True)
class CommandLine:
    """A command as it was written, before its arguments are parsed."""

    name: str
    text: str = ""
    prefixed: bool = False  # written with /arcus in front
    unknown_word: str | None = None  # the word after /arcus that is no command; the name is then "help"


class _Located(NamedTuple):
    command: CommandLine
    line_start: int
    text_start: int


def find_command_lines(body: str, require_prefix: bool = False) -> list[CommandLine]:
    text = visible(body)
    own_words, mail_quotes = _without_mail(_mask_quoted(text))

    found: list[_Located] = []
    position = 0
    for line in own_words.split("\n"):
        end = position + len(line)
        command = _read_line(text[position:end]) if _SLASH_WORD.match(line) else None
        if command and (command.prefixed or not require_prefix):
            found.append(_Located(command, position, end - len(command.text)))
        position = end + 1

    # Free text runs to the next command, the next quoted e-mail or the end.
    ends = sorted([len(own_words), *mail_quotes, *(each.line_start for each in found)])
    commands = []
    for command, _, start in found:
        if _SPECS[command.name].free_text:
            end = ends[bisect_left(ends, start)]
            commands.append(replace(command, text=clean(text[start:end]).strip()))
        else:
            arguments = unicodedata.normalize("NFKC", clean(command.text)).replace("`", "")
            commands.append(replace(command, text=" ".join(arguments.split()).rstrip(_PUNCTUATION + " ")))
    return commands


def _read_line(line: str) -> CommandLine | None:
    """The command that a line starts with. Its text is the rest of the line, as written."""
    first = _SLASH_WORD.match(line)
    if first is None:
        return None
    name, rest = _fold(first[1]), line[first.end() :]
    if name != "arcus":
        return CommandLine(name, rest) if name in _SPECS else None
    second = _SECOND_WORD.match(rest)
    if second and _fold(second[1]) in _SPECS:
        return CommandLine(_fold(second[1]), rest[second.end() :], prefixed=True)
    return CommandLine("help", prefixed=True, unknown_word=next(iter(rest.split()), None))


def _fold(word: str) -> str:
    return unicodedata.normalize("NFKC", word).lower()


def _mask_quoted(text: str) -> str:
    """Mask code, HTML, and lines that carry on a quote. Every other character keeps its position."""

    def mask(part: str) -> str:
        return "\n".join(_MASK * len(line) for line in part.split("\n"))

    parts, position = [], 0
    depth: Counter[str] = Counter()
    for piece in parse_markdown(text).pieces:
        between = text[position : piece.start]
        parts += [mask(between) if depth.total() else between, mask(text[piece.start : piece.end])]
        position = piece.end
        if piece.kind is PieceKind.OPENING_TAG and piece.content in _QUOTING_TAGS:
            depth[piece.content] += 1
        elif piece.kind is PieceKind.CLOSING_TAG and depth[piece.content]:
            depth[piece.content] -= 1
    parts.append(mask(text[position:]) if depth.total() else text[position:])

    lines, in_quote = [], False
    for line, written in zip("".join(parts).split("\n"), text.split("\n"), strict=True):
        if re.match(r"[\s\d.)*+-]*+>", written) and (in_quote or ">" in line):
            in_quote = bool(written.strip("> \t"))
            lines.append(line)
        else:
            in_quote = in_quote and bool(written.strip(" \t"))
            lines.append(mask(line) if in_quote else line)
    return "\n".join(lines)


def _without_mail(text: str) -> tuple[str, list[int]]:
    """The text above a signature or an unquoted earlier message, and where each quoted earlier message starts."""
    if footer := _MAIL_FOOTER.search(text):
        text = text[: footer.start()]
    starts: list[int] = []
    for attribution in _MAIL_ATTRIBUTION.finditer(text):
        if not attribution["quoted"]:
            return text[: attribution.start()], starts
        starts.append(attribution.start())
    return text, starts
