"""Makes text from users and models harmless, wherever Arcus puts it.

| For | Use |
|---|---|
| A model's prompt | `clean` |
| A comment or a description | `inert`, `inline`, `code` or `fenced` |
| A commit message or a title | `plain` |
| A Markdown file to commit | `as_file` |
| A log or a transcript | `redact` |
"""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote

from stages.toolkit.base.markdown import Piece, PieceKind, code_spans, parse_markdown
from stages.toolkit.base.secret_shapes import (
    ASSIGNED_SECRET,
    AUTHORIZATION_HEADER,
    PASSWORD_IN_URL,
    REDACTED,
    SHORTEST_SECRET,
    TOKEN,
    looks_random,
)

_ZERO_WIDTH_SPACE = "\N{ZERO WIDTH SPACE}"

_JOINERS = r"\u200c\u200d\ufe00-\ufe0f\U000e0100-\U000e01ef"
_INVISIBLE = re.compile(
    # Kept: a region's flag, a keycap, and the joiners that shape emoji and scripts such as Persian.
    r"(?P<kept>\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f|(?<=[0-9#*])\ufe0f(?=\u20e3))"
    rf"|(?P<joiners>[{_JOINERS}]+)"
    r"|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u202a-\u202e"
    r"\u2060-\u206f\u3164\ud800-\udfff\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e007f]"
)
_LINE_END = re.compile(r"\r\n?")
_MARKER = re.compile(r"<(?=!--\s*+/?arcus)", re.IGNORECASE)
_MENTION = re.compile(r"(?<![A-Za-z0-9])@(?=\S)")
_REFERENCE = (
    r"[\W_]*+(?:(?<=#)\d|gh\\?-\d|[\w./\\-]{1,150}#\d"
    r"|(?:[^\]\n]{0,200}+\]\()?(?:https?:|www\.)\S{1,200}/(?:issues|pull)/\d)"
)
_KEYWORD = r"(?<![a-z])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?![a-z])"
_CLOSING_KEYWORD = re.compile(f"{_KEYWORD}(?={_REFERENCE})", re.IGNORECASE)
_OPENING_REFERENCE = re.compile(rf"\A[\s:*_~>\[(+-]*+(?=\\?#\d|\w)(?={_REFERENCE})", re.IGNORECASE)
_SKIP_CI = re.compile(r"\[(\s*+(?:(?:skip|no)[\s_-]++(?:ci|actions)|(?:ci|actions)[\s_-]++skip)\s*+)\]", re.IGNORECASE)
_TRAILER = re.compile(r"(skip-checks|co-authored-by|signed-off-by|on-behalf-of)\s*+:", re.IGNORECASE)

_URL = re.compile(r"<(https?://[^\s<>]++)>|(https?://[^\s<>]++)")
_MARKUP = re.compile(
    r"\\(?P<escaped>[!-/:-@\[-`{-~])"
    r"|[<`]|\\\Z|~(?=~~)|&(?=#?\w++;)"
    r"|!(?=\[)"  # an image becomes a link
    r"|(?<=\]):"  # a link definition is hidden, and reaches beyond this text
    r"|(?<=\])\((?![^\s()<>`\\]*+\))"  # a link's address or title could swallow the start of a code span
)
_COMMAND = re.compile(r"^([^\S\n]*+)([/\uff0f])", re.MULTILINE)
_TABLE_RULE = re.compile(r"^[ \t>|:]*+-[ \t|:-]*+$", re.MULTILINE)
_ACTIVE_LANGUAGES = {"suggestion", "mermaid", "math", "geojson", "topojson", "stl"}

# A file mentions nobody and closes nothing, but it can load an image, and hide text from the person who approves it.
_ACTS_IN_A_FILE = re.compile(r"<(?=[A-Za-z/!?])|!(?=\[)|\](?=:|\((?![^\s()<>`\\]*+\)))")
_ACTS_IN_A_DIAGRAM = re.compile(r"<(?=[A-Za-z/!?])|/(?=/)|%(?=%)")
_MAY_MOVE_SPANS = re.compile(r"\][(:]|://|www\.|\||^[ \t\d.)*+-]*+>|^[ \t=-]++$", re.MULTILINE | re.IGNORECASE)
_PARAGRAPH = re.compile(r"(?:.*\S.*\n?)++")


def visible(text: str) -> str:
    """Return the text with LF line ends, and without the characters that a reader cannot see."""

    def keep(match: re.Match[str]) -> str:
        if match["joiners"]:
            before = match.string[max(match.start() - 1, 0) : match.start()]
            joins_nothing = before.isascii() or before.isspace() or _INVISIBLE.match(before)
            return "" if joins_nothing else match["joiners"][:2]
        return match["kept"] or ""

    return _INVISIBLE.sub(keep, _LINE_END.sub("\n", text))


def clean(text: str) -> str:
    """Keep only what a person saw of this Markdown: no HTML comment outside code, and no invisible character."""
    text = _LINE_END.sub("\n", text.removeprefix("\ufeff"))
    shown, position = [], 0
    for piece in parse_markdown(text).pieces:
        if piece.kind is PieceKind.COMMENT:
            shown.append(text[position : piece.start])
            position = piece.end
    return visible("".join(shown) + text[position:])


def inert(text: str) -> str:
    """Escape Markdown so that it keeps its formatting, and has no effect on GitHub.

    It mentions nobody, closes no issue, and holds no image, HTML, command or hidden marker of Arcus's.
    Give it lines of its own, with a blank line on either side.
    """
    text = _prepared(text)
    pieces = parse_markdown(text, html=False).pieces
    return _rewrite(text, pieces, in_table=bool(_TABLE_RULE.search(text))).strip("\n")


def inline(text: str) -> str:
    """As `inert`, on one line that is safe in a table cell."""
    line = " ".join(_prepared(text).split())
    return _rewrite(line, code_spans(line), in_table=True).replace("|", _entity("|"))


def code(text: str) -> str:
    """Make inline code that is safe in a table cell."""
    line = redact(visible(text)).replace("\n", " ").strip()
    if "|" in line:  # backticks need it escaped inside a table and bare outside, but this form is right in both
        return "<code>" + re.sub(r"[^\w ]|_", lambda match: _entity(match[0]), line) + "</code>"
    return _code_span(line)


def fenced(text: str, language: str = "") -> str:
    """Make a code block that its content cannot end."""
    content = _MARKER.sub(f"<{_ZERO_WIDTH_SPACE}", visible(text)).removesuffix("\n")
    fence = "`" * max(3, _longest_backticks(content) + 1)
    return f"{fence}{re.sub(r'[^A-Za-z0-9_+#.-]', '', language)}\n{content}\n{fence}"


def plain(text: str) -> str:
    """Escape a commit message or a title, so that it closes no issue, mentions or credits nobody and skips no CI."""
    return _TRAILER.sub(r"\1 -", _SKIP_CI.sub(r"(\1)", _disarm(_prepared(text)))).strip()


def as_file(markdown: str) -> str:
    """Escape a document to commit, so that it shows no image or HTML and hides nothing. `visible` undoes this."""
    text = visible(markdown)
    # Paragraphs in which GitHub may find other code spans than `parse_markdown` does, the last one first.
    doubtful = [found.span() for found in _PARAGRAPH.finditer(text) if _MAY_MOVE_SPANS.search(found[0])][::-1]
    parts, position = [], 0
    for piece in parse_markdown(text, html=False).pieces:
        while doubtful and doubtful[-1][1] <= piece.start:
            doubtful.pop()
        source = text[piece.start : piece.end]
        if piece.fence and source.startswith(piece.fence):
            is_diagram = re.sub(r"[^a-z]", "", piece.language.lower()) in _ACTIVE_LANGUAGES
            if is_diagram:
                source = _break_after(_ACTS_IN_A_DIAGRAM, source)
        elif piece.kind is PieceKind.CODE_BLOCK or "\n" in source or (doubtful and doubtful[-1][0] <= piece.start):
            continue  # GitHub may not take it for code
        parts += [_break_after(_ACTS_IN_A_FILE, text[position : piece.start]), source]
        position = piece.end
    return "".join(parts) + _break_after(_ACTS_IN_A_FILE, text[position:])


def redact(text: str, secrets: Iterable[str] = ()) -> str:
    """Hide the given values, also where they are escaped, and whatever has the shape of a well-known credential."""
    if values := frozenset(value for secret in secrets if len(value := secret.strip()) >= SHORTEST_SECRET):
        text = _pattern_for(values).sub(_placeholder, text)
    text = TOKEN.sub(_placeholder, text)
    text = AUTHORIZATION_HEADER.sub(_hide_value, PASSWORD_IN_URL.sub(_hide_value, text))
    return ASSIGNED_SECRET.sub(lambda match: _hide_value(match) if looks_random(match["value"]) else match[0], text)


def _hide_value(match: re.Match[str]) -> str:
    return match[0].removesuffix(match["value"]) + REDACTED


def shorten_markdown(markdown: str, limit_bytes: int, link: str | None = None) -> str:
    """Fit Markdown into a size, ending at a block where that wastes little, with what was open closed."""
    if len(markdown.encode()) <= limit_bytes:
        return markdown
    notice = f"*Shortened. [Read the whole text]({link}).*" if link else "*Shortened.*"
    markdown = _LINE_END.sub("\n", markdown)
    shape, encoded = parse_markdown(markdown), markdown.encode()
    room = limit_bytes - len(notice.encode())
    while room > 0:
        head = shape.head(len(encoded[:room].decode(errors="ignore")))
        shortened = f"{head}\n\n{notice}".lstrip("\n")
        excess = len(shortened.encode()) - limit_bytes
        if excess <= 0:
            return shortened
        room -= excess
    return notice if len(notice.encode()) <= limit_bytes else ""


def _prepared(text: str) -> str:
    """Redact the text, since escaping could disguise a secret, and break an issue reference at its start.

    Such a reference would close the issue if Arcus put the text after a word such as `fix:`.
    """
    return _break_after(_OPENING_REFERENCE, redact(visible(text)))


def _break_after(pattern: re.Pattern[str], text: str) -> str:
    """Put a zero-width space after each match, which takes away its meaning as markup."""
    return pattern.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", text)


@lru_cache(maxsize=8)
def _pattern_for(values: frozenset[str]) -> re.Pattern[str]:
    """Make a pattern for these values, as they are or escaped for HTML, a URL or JSON."""

    def spellings(character: str) -> str:
        if character.isascii() and character.isalnum():
            return character
        forms = {character, _entity(character), quote(character, safe=""), json.dumps(character)[1:-1]}
        return f"(?:{'|'.join(map(re.escape, sorted(forms, key=len, reverse=True)))}){_ZERO_WIDTH_SPACE}?"

    return re.compile("|".join("".join(map(spellings, value)) for value in sorted(values, key=len, reverse=True)))


def _placeholder(match: re.Match[str]) -> str:
    """Return what replaces a secret. With the next character, its brackets must make no link, image or mention."""
    following = match.string[match.end() : match.end() + 1]
    return REDACTED + {"(": " ", "[": " ", ":": " ", "@": " at"}.get(following, "")


def _rewrite(text: str, pieces: list[Piece], *, in_table: bool) -> str:
    """Write each piece of code afresh and escape all else, so that GitHub can find no other code than this."""
    parts, position = [], 0
    for piece in pieces:
        before, position = _escape_prose(text[position : piece.start]), piece.end
        if piece.kind is PieceKind.CODE_BLOCK:
            parts += [before, _code_block(piece, source=text[piece.start : piece.end])]
            continue
        last_word = before.rpartition(" ")[2].lower()
        gap = " " if "://" in last_word or "www." in last_word else ""  # a bare address would swallow the backtick
        content = re.sub(r"\n[ >]*", " ", piece.content)
        parts += [before, gap, code(content.replace("\\|", "|")) if in_table else _code_span(content.strip())]
    return "".join(parts) + _escape_prose(text[position:])


def _escape_prose(text: str) -> str:
    def escape(match: re.Match[str]) -> str:
        return _entity(match["escaped"] or match[0])

    text = _disarm(_URL.sub(lambda url: (url[1] or url[2]).replace("@", "%40"), text))
    return _COMMAND.sub(lambda match: match[1] + _entity(match[2]), _MARKUP.sub(escape, text))


def _code_block(piece: Piece, source: str) -> str:
    # Three spaces keep the block in a list item, and it is a fence whether or not GitHub sees that item.
    indent = " " * min(3, len(source) - len(source.lstrip(" "))) if piece.fence else ""
    language = re.sub(r"[^a-z0-9_+#.-]", "", piece.language.lower())
    lines = fenced(piece.content, "" if language in _ACTIVE_LANGUAGES else language).split("\n")
    return "".join(f"{indent}{line}\n" for line in lines)


def _disarm(text: str) -> str:
    """Break mentions, and turn `fixes #1` into `fixes issue #1`, which closes nothing."""
    return _MENTION.sub(
        f"@{_ZERO_WIDTH_SPACE}", _CLOSING_KEYWORD.sub(r"\g<0> issue", text).replace(" issue#", " issue #")
    )


def _code_span(line: str) -> str:
    ticks = "`" * (_longest_backticks(line) + 1)
    padding = " " if "`" in line else ""
    return f"{ticks}{padding}{_MARKER.sub(f'<{_ZERO_WIDTH_SPACE}', line) or ' '}{padding}{ticks}"


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)


def _entity(character: str) -> str:
    return {"<": "&lt;", "&": "&amp;"}.get(character) or f"&#{ord(character)};"
