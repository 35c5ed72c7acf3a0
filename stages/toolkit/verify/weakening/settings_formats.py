"""TOML, INI, YAML, JSON and JavaScript configuration, read into plain values without running any of it."""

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
    pass


def parse_settings(version: FileVersion) -> Any:
    text = version.text
    if len(text) > MAX_CHARACTERS:
        raise UnreadableSettings(f"it is longer than {MAX_CHARACTERS:,} characters")
    try:
        if version.suffix == ".toml":
            return parse_toml(text)
        if version.suffix in (".yml", ".yaml"):
            return parse_yaml(text)
        if version.source:
            return _value(version.source.root)
        if version.suffix in (".json", ".jsonc", ".json5") or text.lstrip().startswith("{"):
            return _value(Source("settings.ts", f"({text}\n)", JAVASCRIPT).root)  # JSON, with comments if it likes
        if version.name.endswith("ignore"):
            return {"ignore": [line for line in version.lines if line.strip() and line[0] not in "#!"]}
        return parse_ini(text)
    except (Unparsable, RecursionError) as error:
        raise UnreadableSettings(str(error)) from error


def _value(node: Node) -> Any:
    if node.type == "object":
        return {_key(pair): _value(pair.child_by_field_name("value") or pair) for pair in statements_of(node)}
    if node.type == "array":
        return [_value(item) for item in statements_of(node)]
    if node.type in ("string", "template_string"):
        return re.sub(r"\\(.)", r"\1", text_of(node)[1:-1])
    # Of a call, an export or a whole program, only the literals inside it matter.
    inner = [value for child in statements_of(node) if isinstance(value := _value(child), dict | list) and value]
    return inner[0] if len(inner) == 1 else inner or text_of(node)


def _key(pair: Node) -> str:
    return text_of(pair.child_by_field_name("key") or pair).strip("'\"")
