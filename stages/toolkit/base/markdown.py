"""Finds the code and the HTML in Markdown, by position and in linear time.

markdown-it finds the blocks. Its inline pass keeps no positions, so spans and tags are found here.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import accumulate

from markdown_it import MarkdownIt

# Quotes and link definitions can take quadratic time, so they are read as paragraphs. So is an underlined line.
_LEFT_OUT = ["blockquote", "reference", "lheading", "inline"]
BLOCK_PARSERS = {html: MarkdownIt("commonmark", {"html": html}).disable(_LEFT_OUT) for html in (True, False)}

_BACKTICKS = re.compile(r"`+")
_ESCAPE_OR_BACKTICKS = r"\\[\\`<]|(?P<ticks>`+)"
_HTML = r"(?P<comment><!--)|</?(?P<tag>[A-Za-z][A-Za-z0-9-]*+)(?:[\s/][^<>]*+)?>"
_IN_TEXT = re.compile(_ESCAPE_OR_BACKTICKS)
_IN_HTML = re.compile(_HTML)
_IN_EITHER = re.compile(f"{_ESCAPE_OR_BACKTICKS}|{_HTML}")
_PAIRED = {"details", "summary", "blockquote", "code", "pre", "sub", "sup", "table"}


class PieceKind(Enum):
    CODE_BLOCK = auto()
    CODE_SPAN = auto()
    COMMENT = auto()
    OPENING_TAG = auto()
    CLOSING_TAG = auto()


@dataclass(frozen=True)
class Piece:
    """A stretch of the text that is code, a comment or a tag."""

    kind: PieceKind
    start: int
    end: int
    content: str = ""  # the code, or the tag's name
    fence: str = ""
    language: str = ""


@dataclass(frozen=True)
class ParsedMarkdown:
    text: str
    block_starts: list[int]  # of top-level blocks and list items
    pieces: list[Piece]  # in order, never overlapping

    def head(self, length: int) -> str:
        """Return at most `length` characters from the start, and then whatever closes the code and tags left open."""
        end = max((start for start in self.block_starts if start <= length), default=0)
        if end < length // 2:  # a long block is worth cutting: at a line if possible
            end = self.text.rfind("\n", length // 2, length) + 1 or length
        fence = ""
        open_tags: list[str] = []
        for piece in self.pieces:
            if piece.start >= end:
                break
            if piece.end > end:
                opening, has_code, _ = self.text[piece.start : end].rstrip().partition("\n")
                if piece.fence and has_code:
                    fence = "\n" + " " * opening.index(piece.fence) + piece.fence
                else:
                    end = piece.start
            elif piece.kind is PieceKind.OPENING_TAG and piece.content in _PAIRED:
                open_tags.append(piece.content)
            elif piece.kind is PieceKind.CLOSING_TAG and open_tags[-1:] == [piece.content]:
                open_tags.pop()
        return self.text[:end].rstrip() + fence + "".join(f"\n\n</{tag}>" for tag in reversed(open_tags))


def parse_markdown(text: str, *, html: bool = True) -> ParsedMarkdown:
    """Read text whose lines end in LF. Without `html`, tags and comments are ordinary text."""
    line_starts = [0, *(min(end, len(text)) for end in accumulate(len(line) + 1 for line in text.split("\n")))]
    block_starts: list[int] = []
    pieces: list[Piece] = []
    for token in BLOCK_PARSERS[html].parse(text):
        if token.map is None:
            continue
        start, end = (line_starts[line] for line in token.map)
        if token.level == 0 or (token.level == 1 and token.type == "list_item_open"):
            block_starts.append(start)
        if token.type in ("fence", "code_block"):
            language = next(iter(token.info.split()), "")
            pieces.append(Piece(PieceKind.CODE_BLOCK, start, end, token.content, token.markup, language))
        elif token.type == "html_block":
            pieces += _scan(text, start, end, _IN_HTML)
        elif token.type == "inline":
            pieces += _scan(text, start, end, _IN_EITHER if html else _IN_TEXT)
    return ParsedMarkdown(text, block_starts, pieces)


def code_spans(line: str) -> list[Piece]:
    return list(_scan(line, 0, len(line), _IN_TEXT))


def _scan(text: str, position: int, end: int, wanted: re.Pattern[str]) -> Iterator[Piece]:
    """Yield the code spans, comments and tags that `wanted` finds between two positions of one block."""
    runs: defaultdict[int, deque[int]] = defaultdict(deque)  # where the runs of backticks of each length start
    for run in _BACKTICKS.finditer(text, position, end):
        runs[len(run[0])].append(run.start())
    last_comment_end = text.rfind("-->", position, end)

    while match := wanted.search(text, position, end):
        start, position = match.span()
        if match.lastgroup == "ticks":
            closers = runs[position - start]
            while closers and closers[0] < position:
                closers.popleft()
            if closers:
                content, position = text[position : closers[0]], closers[0] + len(match[0])
                yield Piece(PieceKind.CODE_SPAN, start, position, content)
        elif match.lastgroup == "tag":
            kind = PieceKind.CLOSING_TAG if match[0].startswith("</") else PieceKind.OPENING_TAG
            yield Piece(kind, start, position, match["tag"].lower())
        elif match.lastgroup == "comment":
            if last_comment_end >= start + 2:
                position = text.index("-->", start + 2) + 3
                yield Piece(PieceKind.COMMENT, start, position)
            elif wanted is _IN_HTML:  # in a paragraph, a comment that never ends is only text
                yield Piece(PieceKind.COMMENT, start, end)
                return
