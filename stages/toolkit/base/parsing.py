"""Reads the TOML, INI, YAML and JSON that other people wrote, with one kind of error for all of them."""

import configparser
import json
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import yaml

MAX_YAML_VALUES = 50_000  # Aliases can make a small file stand for billions.


class Unparsable(ValueError):
    """The message is one line that says what is wrong with the text."""


def parse_toml(text: str) -> dict[str, Any]:
    with _one_kind_of_error():
        return tomllib.loads(_as_saved(text))


def parse_json(text: str) -> Any:
    with _one_kind_of_error():
        return json.loads(_as_saved(text))


def parse_ini(text: str) -> dict[str, dict[str, str]]:
    """A key with no value gets the empty string. Of two keys with one name, the later wins."""
    parser = configparser.ConfigParser(
        interpolation=None, strict=False, allow_no_value=True, inline_comment_prefixes="#"
    )
    with _one_kind_of_error():
        try:
            parser.read_string(_as_saved(text))
        except AttributeError as error:  # How configparser fails on this mistake before Python 3.13.
            raise ValueError("an indented line follows a key that has no value") from error
    return {section: {key: value or "" for key, value in parser[section].items()} for section in parser.sections()}


def parse_yaml(text: str) -> Any:
    """Every value is a string, so that `on:` is not True and 3.10 is not a number."""
    with _one_kind_of_error():
        root = yaml.load(_as_saved(text), yaml.BaseLoader)
    waiting = [root]
    for _ in range(MAX_YAML_VALUES):
        if not waiting:
            return root
        value = waiting.pop()
        if isinstance(value, dict):
            waiting.extend(value.values())
        elif isinstance(value, list):
            waiting.extend(value)
    raise Unparsable(f"it holds more than {MAX_YAML_VALUES:,} values")


def _as_saved(text: str) -> str:
    """Without the byte order mark and the line endings that an editor may add."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def _one_kind_of_error() -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError, yaml.YAMLError, configparser.Error) as error:
        raise Unparsable(str(error).partition("\n")[0]) from error
