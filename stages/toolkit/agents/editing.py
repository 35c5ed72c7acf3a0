"""Replaces an exact passage of a file, whichever line endings the file has."""

import difflib
import re

from stages.toolkit.agents.files import ToolError
from stages.toolkit.agents.paging import LINE_CHARACTERS, lines_of, page

MATCHES_NAMED = 10
BYTE_ORDER_MARK = "\ufeff"


def with_line_endings_of(original: str, text: str) -> str:
    """Give the text CRLF line endings if the original mostly has them. Models see and write only LF."""
    mostly_crlf = original.count("\r\n") * 2 > original.count("\n")
    return re.sub(r"\r?\n", "\r\n", text) if mostly_crlf else text


def in_the_style_of(original: str, text: str) -> str:
    """Give a file's new text the line endings and the byte order mark of the original. Models see neither."""
    text = with_line_endings_of(original, text)
    return BYTE_ORDER_MARK + text.removeprefix(BYTE_ORDER_MARK) if original.startswith(BYTE_ORDER_MARK) else text


def replace_passage(text: str, old: str, new: str, *, everywhere: bool = False) -> str:
    passage = re.compile(r"\r?\n".join(re.escape(line) for line in re.split(r"\r?\n", old)))
    starts = [match.start() for match in passage.finditer(text)]
    if not starts:
        raise ToolError(f"`old` is not in the file. {_nearest(text, old)}")
    if len(starts) > 1 and not everywhere:
        numbers = ", ".join(str(text.count("\n", 0, start) + 1) for start in starts[:MATCHES_NAMED])
        raise ToolError(f"`old` occurs {len(starts)} times (lines {numbers}). Include more context, or set `all`.")
    replacement = with_line_endings_of(text, new)
    return passage.sub(lambda _: replacement, text)


def _nearest(text: str, old: str) -> str:
    """Show the model the passage that is most like the one which it asked for."""
    lines = [line.strip()[:LINE_CHARACTERS] for line in lines_of(text)]
    wanted = [line.strip()[:LINE_CHARACTERS] for line in lines_of(old)]
    anchor = max(wanted, key=len)
    close = difflib.get_close_matches(anchor, set(lines), n=1)
    if not close:
        return "Read the file again."
    first = max(1, lines.index(close[0]) + 1 - wanted.index(anchor))
    return f"It must match exactly, spaces included, without line numbers. Nearest:\n{page(text, first, len(wanted))}"
