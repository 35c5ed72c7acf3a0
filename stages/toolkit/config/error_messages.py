"""Words the errors of the TOML parser and of the schema for the person who wrote the file."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from stages.toolkit.config.lines import SettingLines
from stages.toolkit.config.schema import CONFIG_PATH, CommandsTable, RepoConfig, ReviewTable, Rule, Table, VerifyTable

MAX_ERRORS_SHOWN = 20
USE_SINGLE_QUOTES = "Between double quotes a backslash starts an escape. Use single quotes (') to keep it as written."
_TABLES: dict[str, type[Table]] = {
    "": RepoConfig,
    "commands": CommandsTable,
    "verify": VerifyTable,
    "review": ReviewTable,
    "rules": Rule,
}


def describe_syntax_error(lines: Sequence[str], message: str) -> str:
    if any("\0" in line for line in lines):
        return f"{CONFIG_PATH}, line 1: it is not UTF-8 text. Save it as UTF-8."
    place = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)", message)
    number = int(place[1]) if place and place[1] else len(lines)
    cause = message[: place.start()] if place else message
    line = lines[number - 1]
    return f"{CONFIG_PATH}, line {number}: this is not TOML ({cause}): {line.strip()[:120]!r}. {_advice(line, cause)}"


def _advice(line: str, cause: str) -> str:
    if re.search("[\u2018\u2019\u201c\u201d]", line):
        return 'Use straight quotes (").'
    if invisible := re.search(r"[^\S \t]|[\u200b-\u200f\ufeff]", line):
        return f"Remove the invisible character U+{ord(invisible[0]):04X}."
    if "\\" in line and ("escape" in cause.lower() or "hex" in cause):
        return USE_SINGLE_QUOTES
    return 'A setting is written name = "text", name = 3 or name = true.'


def describe_invalid_settings(lines: Sequence[str], error: ValidationError) -> str:
    setting_lines = SettingLines(lines)
    return "\n".join(_describe(setting_lines, details) for details in error.errors()[:MAX_ERRORS_SHOWN])


def _describe(lines: SettingLines, details: ErrorDetails) -> str:
    path = [part for part in details["loc"] if part != "[key]"]
    cause = details["msg"].removeprefix("Value error, ")
    if details["type"] == "extra_forbidden":
        cause = _unknown_setting([part for part in path if isinstance(part, str)])
    elif details["type"] == "literal_error":
        choices = re.findall(r"'(\w+)'", cause)
        cause = f"{details['input']!r} is not one of {', '.join(choices)}.{_suggestion(str(details['input']), choices)}"
    elif details["type"] != "value_error":
        cause = f"{cause[0].lower()}{cause[1:]}, not {str(details['input'])[:80]!r}"
    if path:
        return lines.message(path, cause)
    # An error about several settings has no path, and begins with the name of one.
    return f"{CONFIG_PATH}, line {lines.number(cause.split()[:1])}: {cause}"


def where_it_belongs(name: str) -> str | None:
    """Say in which table the setting of this name goes, or return None if there is no such setting."""
    for table, model in _TABLES.items():
        if name in model.model_fields:
            return f"under [{table}]" if table else "at the top, above the first [table]"
    return None


def _unknown_setting(names: Sequence[str]) -> str:
    table, name = ".".join(names[:-1]), names[-1]
    if place := where_it_belongs(name):
        return f"this setting belongs {place}."
    known = _TABLES[table].model_fields
    return "there is no such setting." + (_suggestion(name, known) or f" The settings here are {', '.join(known)}.")


def _suggestion(name: str, known: Iterable[str]) -> str:
    return "".join(f" Did you mean {match}?" for match in get_close_matches(name, list(known), n=1))
