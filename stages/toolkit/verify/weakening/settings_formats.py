"""Reads a settings file in TOML, INI, YAML, JSON or JavaScript into plain values, without running any of it."""

import re
from typing import Any

from tree_sitter import Node

from stages.toolkit.base.parsing import Unparsable, parse_ini, parse_toml, parse_yaml
from stages.toolkit.project.languages.javascript.language import JAVASCRIPT
from stages.toolkit.syntax.code_tree import statements_of, text_of
from stages.toolkit.verify.change import FileVersion
from stages.toolkit.verify.syntax.source import Source

MAX_CHARACTERS = 500_000


class UnreadableSettings(Exception):
    """The file is too long or not valid. The message says which."""


def parse_settings(version: FileVersion) -> Any:
    """The file's content as dictionaries, lists and single values."""
    if len(version.text) > MAX_CHARACTERS:
        raise UnreadableSettings(f"it is longer than {MAX_CHARACTERS:,} characters")
    try:
        return _parse_by_format(version)
    except (Unparsable, RecursionError) as error:
        raise UnreadableSettings(str(error)) from error


def _parse_by_format(version: FileVersion) -> Any:
    text = version.text
    if version.suffix == ".toml":
        return parse_toml(text)
    if version.suffix in (".yml", ".yaml"):
        return parse_yaml(text)
    if version.source:  # A program, such as eslint.config.js.
        return _value_of(version.source.root)
    if version.suffix in (".json", ".jsonc", ".json5") or text.lstrip().startswith("{"):
        return _parse_json(text)
    if version.name.endswith("ignore"):
        return {"ignore": _ignored_patterns(version.lines)}
    return parse_ini(text)


def _parse_json(text: str) -> Any:
    """Read JSON as a TypeScript expression, since tools allow comments and trailing commas in it."""
    expression = f"({text}\n)"  # The line break ends a comment on the last line.
    return _value_of(Source("settings.ts", expression, JAVASCRIPT).root)


def _ignored_patterns(lines: list[str]) -> list[str]:
    """The patterns in a file such as .eslintignore. One that starts with `!` ignores nothing: it takes files back."""
    return [line for line in lines if line.strip() and not line.startswith(("#", "!"))]


def _value_of(node: Node) -> Any:
    """A JavaScript object as a dictionary, an array as a list, and a string as its text."""
    if node.type == "object":
        return dict(map(_entry_of, statements_of(node)))
    if node.type == "array":
        return [_value_of(item) for item in statements_of(node)]
    if node.type in ("string", "template_string"):
        between_quotes = text_of(node)[1:-1]
        return re.sub(r"\\(.)", r"\1", between_quotes)
    return _literals_inside(node)


def _entry_of(member: Node) -> tuple[str, Any]:
    """The key and value of an object's member. One that is no pair, such as `...base`, stands for both."""
    key = member.child_by_field_name("key") or member
    value = member.child_by_field_name("value") or member
    return text_of(key).strip("'\""), _value_of(value)


def _literals_inside(node: Node) -> Any:
    """The objects and arrays inside a call, an export or a whole program. Code that holds none is kept as text."""
    values = map(_value_of, statements_of(node))
    literals = [value for value in values if value and isinstance(value, dict | list)]
    if not literals:
        return text_of(node)
    return literals[0] if len(literals) == 1 else literals
