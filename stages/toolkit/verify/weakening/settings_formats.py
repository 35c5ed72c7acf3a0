"""TOML, INI, YAML, JSON and JavaScript configuration, read into plain values without running any of it."""

import configparser
import re
import tomllib
from typing import Any

import yaml
from tree_sitter import Node

from stages.toolkit.project.languages.javascript.language import JAVASCRIPT
from stages.toolkit.syntax.code_tree import statements_of, text_of
from stages.toolkit.verify.change import FileVersion
from stages.toolkit.verify.syntax.source import Source

MAX_CHARACTERS = 500_000
MAX_VALUES = 50_000  # YAML's aliases can make a small file stand for billions.


class UnreadableSettings(Exception):
    pass


def parse_settings(version: FileVersion) -> Any:
    text = version.text
    if len(text) > MAX_CHARACTERS:
        raise UnreadableSettings(f"it is longer than {MAX_CHARACTERS:,} characters")
    try:
        if version.suffix == ".toml":
            return tomllib.loads(text)
        if version.suffix in (".yml", ".yaml"):
            return _bounded(yaml.load(text, yaml.BaseLoader))
        if version.source:
            return _value(version.source.root)
        if version.suffix in (".json", ".jsonc", ".json5") or text.lstrip().startswith("{"):
            return _value(Source("settings.ts", f"({text}\n)", JAVASCRIPT).root)  # JSON, with comments if it likes
        if version.name.endswith("ignore"):
            return {"ignore": [line for line in version.lines if line.strip() and line[0] not in "#!"]}
        return _ini(text)
    except (ValueError, RecursionError, yaml.YAMLError, configparser.Error) as error:
        raise UnreadableSettings(str(error).partition("\n")[0]) from error


def _bounded(root: Any) -> Any:
    waiting = [root]
    for _ in range(MAX_VALUES):
        if not waiting:
            return root
        value = waiting.pop()
        waiting.extend(value.values() if isinstance(value, dict) else value if isinstance(value, list) else ())
    raise UnreadableSettings(f"it holds more than {MAX_VALUES:,} values")


def _ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(
        interpolation=None, strict=False, allow_no_value=True, inline_comment_prefixes="#"
    )
    parser.read_string(text)
    return {section: {key: value or "" for key, value in parser[section].items()} for section in parser.sections()}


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
