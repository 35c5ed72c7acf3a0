"""Rewrites each way of filling values into text as one `template` node. A rule returns None if it does not apply."""

import re
from string import Formatter

from stages.toolkit.syntax.code_tree import CodeTree
from stages.toolkit.syntax.nodes import keyword_of, word

_PERCENT_FIELD = re.compile(r"%(.)", re.DOTALL)


def _template(pieces: list[CodeTree]) -> CodeTree:
    """Text with values filled in, however it was written. Each piece is a string or a value."""
    joined: list[CodeTree] = []
    for piece in pieces:
        for part in piece.parts if piece.kind == "template" else [piece]:
            if part.kind == "string" and joined and joined[-1].kind == "string":
                joined[-1] = CodeTree("string", joined[-1].text + part.text)
            elif part != CodeTree("string"):
                joined.append(part)
    if all(piece.kind == "string" for piece in joined):
        return CodeTree("string", "".join(piece.text for piece in joined))
    return CodeTree("template", parts=tuple(joined))


def _field(value: CodeTree, *formats: str) -> CodeTree:
    return CodeTree("field", "".join(formats), (value,))


def interpolated_string(tree: CodeTree) -> CodeTree | None:
    """An f-string, or a template literal."""
    if not tree.parts:
        return None
    pieces = []
    for part in tree.parts:
        if part.kind == "interpolation" and part.parts:
            pieces.append(_field(part.parts[0], *(format.text for format in part.parts[1:])))
        elif part.kind == "template_substitution":
            pieces.append(_field(part.parts[-1]))
        else:
            pieces.append(CodeTree("string", part.text) if part.kind == "word" else part)
    return _template(pieces)


def format_call(tree: CodeTree) -> CodeTree | None:
    """`"{}".format(a)`, where each field is a plain position or keyword."""
    callee = tree.parts[0]
    if callee.kind != "attribute" or callee.parts[0].kind != "string" or callee.parts[-1].text != "format":
        return None
    arguments = tree.parts[-1].parts
    if tree.parts[-1].holds("list_splat", "dictionary_splat"):
        return None
    values = {str(position): value for position, value in enumerate(arguments) if not keyword_of(value)}
    values |= {keyword_of(value): value.parts[-1] for value in arguments if keyword_of(value)}
    pieces = []
    try:
        for position, (text, name, spec, conversion) in enumerate(Formatter().parse(callee.parts[0].text)):
            pieces.append(CodeTree("string", text))
            if name is not None:
                formats = (f"!{conversion}" if conversion else "", f":{spec}" if spec else "")
                pieces.append(_field(values[name or str(position)], *formats))
    except (KeyError, ValueError):
        return None
    return _template(pieces)


def percent_format(tree: CodeTree) -> CodeTree | None:
    """`"%s" % a`, where each field is `%s`, `%r` or `%d`."""
    if len(tree.parts) != 3 or tree.parts[0].kind != "string" or tree.parts[1] != word("%"):
        return None
    first, *rest = _PERCENT_FIELD.split(tree.parts[0].text)
    letters, texts = rest[::2], rest[1::2]
    values = tree.parts[2].parts if tree.parts[2].kind == "list" else tree.parts[2:]
    if len(values) != len(letters) or not set(letters) <= {"s", "r", "d"}:
        return None
    pieces = [CodeTree("string", first)]
    for value, letter, text in zip(values, letters, texts, strict=True):
        pieces += [_field(value, "!r" if letter == "r" else ""), CodeTree("string", text)]
    return _template(pieces)


def concatenation(tree: CodeTree) -> CodeTree | None:
    """`"a" + b`, and `a + "b"`."""
    if len(tree.parts) != 3 or tree.parts[1] != word("+"):
        return None
    sides = tree.parts[::2]
    is_text = [side.kind in ("string", "template") for side in sides]
    if not any(is_text):
        return None
    return _template([side if text else _field(side) for side, text in zip(sides, is_text, strict=True)])
