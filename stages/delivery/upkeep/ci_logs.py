"""Extract the part of a CI log that says why it failed. The log is streamed, so its size does not matter."""

import re
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator

MAX_LOG_BYTES = 1 << 30
MAX_LINE_BYTES = 300
LINES_BEFORE_THE_ERROR = 80
SIGNS = 30  # how many of the first, and of the last, lines that look like a failure are kept
LAST_LINES = 30

_STEP_FAILED = b"##[error]"  # how Actions marks it. What follows is mostly cleaning up.
_SIGN = re.compile(rb"error|fail|fatal|panic|exception|traceback|not ok")
_DECORATION = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[\d;]*[A-Za-z]|[\x00-\x08\x0b-\x1f]")

Numbered = tuple[int, bytes]


async def excerpt(chunks: AsyncIterable[bytes]) -> str:
    """Return the log's end, the lines before its first and last failed step, and lines that look like errors."""
    recent: deque[Numbered] = deque(maxlen=LINES_BEFORE_THE_ERROR)
    first_signs: list[Numbered] = []
    last_signs: deque[Numbered] = deque(maxlen=SIGNS)
    before_first_error: list[Numbered] = []
    before_last_error: list[Numbered] = []
    count = 0
    async for lines in _lines(chunks):
        for line in lines:
            count += 1
            recent.append((count, line))
            if _SIGN.search(line.lower()):
                signs = first_signs if len(first_signs) < SIGNS else last_signs
                signs.append(recent[-1])
                if _STEP_FAILED in line:
                    before_last_error = list(recent)
                    before_first_error = before_first_error or before_last_error
    ending = list(recent)[-LAST_LINES:] if before_last_error else recent
    return _joined(sorted({*first_signs, *before_first_error, *last_signs, *before_last_error, *ending}))


async def _lines(chunks: AsyncIterable[bytes]) -> AsyncIterator[list[bytes]]:
    unfinished, size = b"", 0
    async for chunk in chunks:
        if (size := size + len(chunk)) > MAX_LOG_BYTES:
            unfinished = b"[the rest of the log is too long to read]"
            break
        *lines, unfinished = [line[:MAX_LINE_BYTES] for line in (unfinished + chunk).split(b"\n")]
        yield lines
    yield [unfinished] if unfinished else []


def _joined(kept: list[Numbered]) -> str:
    lines, previous = [], 0
    for number, line in kept:
        if number > previous + 1:
            lines.append(f"[… {number - previous - 1} lines left out]")
        lines.append(_DECORATION.sub("", line.decode("utf-8-sig", errors="replace")))
        previous = number
    return "\n".join(lines).strip()
