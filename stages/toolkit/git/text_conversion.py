"""Converts files between their committed and checked-out forms, as `text`, `eol` and `working-tree-encoding` ask.

This is done here, and not by git, for three reasons. Git before 2.40 cannot be told to take attributes from another
commit, so a change could choose its own. It stops at the first file that is not in the declared encoding. And it
rewrites a file that nobody touched if its blob breaks the rule.
"""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, Self

from stages.toolkit.base.encodings import is_valid, python_name
from stages.toolkit.git.attributes import SET, UNSET, UNSPECIFIED, Attributes
from stages.toolkit.git.objects import Objects, TreeEntry

_NAMES = ("text", "crlf", "eol", "working-tree-encoding", "filter")  # `crlf` is the old name of `text`
_LONE_LF = re.compile(rb"(?<!\r)\n")
_CONTROL_BYTES = bytes({*range(32), 127} - set(b"\b\t\n\f\r\x1b"))


@dataclass(frozen=True)
class TextConversion:
    """What one path's attributes ask for."""

    is_text: Literal["yes", "no", "guess"] = "no"
    crlf: bool = False  # Whether checked-out lines end in CRLF. Committed ones end in LF.
    encoding: str | None = None  # Of the checked-out file, by Python's name. The committed one is UTF-8.

    @classmethod
    def from_attributes(cls, values: Mapping[str, str]) -> Self:
        if values["filter"] == "lfs":
            return cls()
        text = values["crlf"] if values["text"] == UNSPECIFIED else values["text"]
        encoding, crlf = _python_encoding(values["working-tree-encoding"]), values["eol"] == "crlf"
        if text == "auto":
            return cls("guess", crlf, encoding)
        if text in (SET, "input") or (text != UNSET and values["eol"] in ("lf", "crlf")):
            return cls("yes", crlf, encoding)
        return cls("no", False, encoding)

    def to_checkout(self, blob: bytes) -> bytes:
        content = blob
        is_left_alone = self.is_text == "guess" and (b"\r" in blob or _looks_binary(blob))
        if self.crlf and not is_left_alone:
            content = _LONE_LF.sub(b"\r\n", content)
        if self.encoding and content:
            with suppress(UnicodeError):
                content = content.decode().encode(self.encoding)
        return content

    def to_blob(self, content: bytes, old_blob: bytes = b"") -> bytes:
        if self.encoding and not _is_already_utf8(content):
            with suppress(UnicodeError):
                content = content.decode(self.encoding).encode()
        if self.is_text == "no":
            return content
        was_committed_with_crlf = b"\r\n" in old_blob and not _looks_binary(old_blob)
        if self.is_text == "guess" and (was_committed_with_crlf or _looks_binary(content)):
            return content
        return content.replace(b"\r\n", b"\n")


def _is_already_utf8(content: bytes) -> bool:
    """Whether a tool that knows nothing of the declared encoding wrote this file. Decoding it would garble it."""
    # UTF-16 and ISO-2022 can be valid UTF-8 too, and are told apart by their NULs and escapes.
    return is_valid(content) and b"\0" not in content and b"\x1b" not in content


def conversions(attributes: Attributes, paths: Collection[str]) -> dict[str, TextConversion]:
    """Return the conversion of each of these paths that has one."""
    if not (paths and attributes.mention(b"text", b"crlf", b"eol", b"working-tree-encoding")):
        return {}
    found = {path: TextConversion.from_attributes(values) for path, values in attributes.look_up(paths, _NAMES).items()}
    return {path: conversion for path, conversion in found.items() if conversion != TextConversion()}


def checked_out_tree(objects: Objects, tree: str, base: str) -> str:
    """Return `tree` with each file as a checkout holds it, by the attributes of the tree `base`. It blocks."""
    attributes = Attributes(objects, base)
    if not attributes.mention(b"eol=crlf", b"working-tree-encoding"):
        return tree
    entries = {path: entry for path, entry in objects.entries(tree).items() if entry.is_file}
    edits = {}
    for path, conversion in conversions(attributes, entries).items():
        if conversion.crlf or conversion.encoding:
            mode, oid = entries[path]
            edits[path] = TreeEntry(mode, objects.write(conversion.to_checkout(objects.content(oid))))
    return objects.edited(tree, edits)


def committed_tree(objects: Objects, before: str, after: str, paths: Collection[str], base: str) -> str:
    """Return `after` with `paths`, which were read from a checkout of `before`, in their committed form. It blocks."""
    wanted = conversions(Attributes(objects, base, near=paths), paths)
    old_entries = objects.find(before, list(wanted))
    edits = {}
    for path, entry in objects.find(after, list(wanted)).items():
        if not entry.is_file:
            continue
        old, conversion, content = old_entries.get(path), wanted[path], objects.content(entry.oid)
        old_blob = objects.content(old.oid) if old and old.is_file else b""
        is_untouched = content == conversion.to_checkout(old_blob)
        blob = old_blob if is_untouched else conversion.to_blob(content, old_blob)
        edits[path] = TreeEntry(entry.mode, objects.write(blob))
    return objects.edited(after, edits)


def _python_encoding(name: str) -> str | None:
    """Return None for UTF-8, which needs no conversion, and for a name that Python does not know."""
    if name.upper().replace("-", "") == "UTF16LEBOM":  # Git's own name. Python's UTF-16 writes the same.
        return "utf-16"
    encoding = python_name(name)
    return None if encoding == "utf-8" else encoding


def _looks_binary(content: bytes) -> bool:
    """Git's own test for `text=auto`: a NUL, a lone CR, or over one control character in 128."""
    if b"\0" in content or content.count(b"\r") != content.count(b"\r\n"):
        return True
    content = content.removesuffix(b"\x1a")  # DOS's end-of-file mark
    not_control = content.translate(None, _CONTROL_BYTES)
    printable = len(not_control.translate(None, b"\r\n"))
    return printable // 128 < len(content) - len(not_control)
