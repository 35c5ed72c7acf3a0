"""Tells which encoding a text file is in, where that can be known, and whether an edit has mixed two."""

import codecs
import re

# The longer marks come first, since UTF-32's begins with UTF-16's.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# Python's and Ruby's `# coding: latin-1` on the first two lines, and XML's declaration.
_DECLARATION = re.compile(rb"""(?:.*\n)?[ \t]*#.*?coding[:=][ \t]*([\w.-]+)|<\?xml[^>]*encoding=["']([\w.-]+)""")
_NON_ASCII_RUN = re.compile(rb"[\x80-\xff]+")
_REPLACEMENT_CHARACTER = "\ufffd".encode()


def is_valid(content: bytes, encoding: str = "utf-8") -> bool:
    try:
        content.decode(encoding)
    except UnicodeError:
        return False
    return True


def python_name(name: str) -> str | None:
    """Return Python's name for a text encoding, or None if it knows none by this name."""
    try:
        "a".encode(name)  # Unlike `lookup`, this refuses codecs that are not for text.
    except (LookupError, ValueError):
        return None
    return codecs.lookup(name).name


def encoding_of(content: bytes, declared: str | None = None) -> str | None:
    """Return the encoding that a byte order mark, `declared` or the file's first lines name, and else UTF-8.

    Returns None if the content is not valid in it. Nothing is guessed: most bytes are valid in many old encodings.
    """
    marked = next((name for mark, name in _BYTE_ORDER_MARKS.items() if content.startswith(mark)), None)
    encoding = marked or declared or _named_in(content) or "utf-8"
    return encoding if is_valid(content, encoding) else None


def _named_in(content: bytes) -> str | None:
    found = _DECLARATION.match(content[:500])
    encoding = python_name((found[1] or found[2]).decode()) if found else None
    # A declaration that can be read as ASCII is wrong if it names UTF-16.
    return encoding if encoding and "a".encode(encoding) == b"a" else None


def mixes_encodings(old: bytes, new: bytes) -> bool:
    """Whether an edit put UTF-8 into a text file that is in another encoding, or lost that file's characters."""
    if b"\0" in old or is_valid(old):
        return False
    if new.count(_REPLACEMENT_CHARACTER) > old.count(_REPLACEMENT_CHARACTER):
        return True
    old_runs = set(_NON_ASCII_RUN.findall(old))
    was_mostly_utf8 = sum(map(is_valid, old_runs)) * 2 >= len(old_runs)
    if was_mostly_utf8 or is_valid(new):  # The second is a whole conversion to UTF-8.
        return False
    added = set(_NON_ASCII_RUN.findall(new)) - old_runs
    return bool(added) and all(map(is_valid, added))
