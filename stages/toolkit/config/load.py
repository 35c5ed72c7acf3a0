"""Reading `.github/arcus.toml`, and saying exactly what is wrong with it."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from stages.toolkit.config.schema import (
    CONFIG_PATH,
    CommandsTable,
    RepoConfig,
    ReviewTable,
    Rule,
    Table,
    Verify,
    plain_name,
)

if TYPE_CHECKING:
    from stages.toolkit.git.repository import Repository

MAX_CHARACTERS = 256_000
MAX_DOTS = 500  # in a line: the TOML parser takes quadratic time and memory over a dotted name
FAULTS_NAMED = 20
_TABLES: dict[str, type[Table]] = {
    "": RepoConfig,
    "commands": CommandsTable,
    "verify": Verify,
    "review": ReviewTable,
    "rules": Rule,
}
_HEADER = re.compile(r"\s*+\[\[?\s*+[\"']?([\w -]++)[\"']?\s*+\]\]?\s*(#.*)?$")
_KEY = re.compile(r"""(?:^|[{,.])\s*+["']?([\w -]++)["']?\s*+(?=[=.])""")


class InvalidConfig(Exception):
    """Its text names the file, the line, the cause and the nearest valid name."""


async def load_config(repository: "Repository", rev: str) -> RepoConfig:
    """The configuration as of `rev`, or the defaults where there is no file."""
    return parse_config(await repository.read_text(rev, CONFIG_PATH) or "")


def parse_config(text: str) -> RepoConfig:
    if len(text) > MAX_CHARACTERS:
        raise InvalidConfig(f"{CONFIG_PATH}: it is longer than {MAX_CHARACTERS:,} characters. Shorten it.")
    text = "\n".join(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")))
    for number, line in enumerate(text.split("\n"), 1):
        if line.count(".") > MAX_DOTS:
            raise InvalidConfig(f"{CONFIG_PATH}, line {number}: it has over {MAX_DOTS} dots. Break it into lines.")
    try:
        return RepoConfig.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InvalidConfig(_syntax_fault(text, str(error))) from error
    except RecursionError as error:
        raise InvalidConfig(f"{CONFIG_PATH}: its lists or tables are nested too deeply.") from error
    except ValidationError as error:
        names = [_names_on(line) for line in text.split("\n")]
        raise InvalidConfig("\n".join(_fault(names, details) for details in error.errors()[:FAULTS_NAMED])) from error
    except ValueError as error:  # Python reads no integer of thousands of digits.
        raise InvalidConfig(f"{CONFIG_PATH}: a number in it is too long.") from error


def _syntax_fault(text: str, message: str) -> str:
    if "\0" in text:
        return f"{CONFIG_PATH}, line 1: it is not UTF-8 text. Save it as UTF-8."
    lines = text.split("\n")
    place = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)", message)
    number = int(place[1]) if place and place[1] else len(lines)
    line = lines[number - 1].strip()
    if re.search("[\u2018\u2019\u201c\u201d]", line):
        advice = 'Use straight quotes (").'
    elif odd := re.search(r"[^\S \t]|[\u200b-\u200f\ufeff]", lines[number - 1]):
        advice = f"Remove the invisible character U+{ord(odd[0]):04X}."
    else:
        advice = 'A setting is written name = "text", name = 3 or name = true.'
    cause = message[: place.start()] if place else message
    return f"{CONFIG_PATH}, line {number}: this is not TOML ({cause}): {line[:120]!r}. {advice}"


def _fault(lines: list[list[object]], details: ErrorDetails) -> str:
    location = [part for part in details["loc"] if part != "[key]"]
    names = [part for part in location if isinstance(part, str)]
    cause = details["msg"].removeprefix("Value error, ")
    if details["type"] == "extra_forbidden":
        cause = _unknown_setting(names)
    elif details["type"] == "literal_error":
        choices = re.findall(r"'(\w+)'", cause)
        cause = f"{details['input']!r} is not one of {', '.join(choices)}.{_nearest(str(details['input']), choices)}"
    elif details["type"] != "value_error":
        cause = f"{cause[0].lower()}{cause[1:]}, not {str(details['input'])[:80]!r}"
    line = _line_of(lines, location or cause.split()[:1])
    setting = f"{'.'.join(names)}: " if names else ""
    return f"{CONFIG_PATH}, line {line}: {setting}{cause}"


def _unknown_setting(names: Sequence[str]) -> str:
    table, name = ".".join(names[:-1]), names[-1]
    for other, model in _TABLES.items():
        if name in model.model_fields:
            return f"this setting belongs {f'under [{other}]' if other else 'at the top, above the first [table]'}."
    known = _TABLES[table].model_fields
    return "there is no such setting." + (_nearest(name, known) or f" The settings here are {', '.join(known)}.")


def _nearest(name: str, known: Iterable[str]) -> str:
    return "".join(f" Did you mean {match}?" for match in get_close_matches(name, list(known), n=1))


def _line_of(lines: list[list[object]], location: Sequence[str | int]) -> int:
    """Where a setting is written. The TOML parser keeps no positions, so this follows the names down the file."""
    at, previous = 0, None
    for part in location:
        name, skip = (previous, part) if isinstance(part, int) else (plain_name(part), 0)
        found = [number for number in range(at, len(lines)) if name in lines[number]]
        at, previous = (found[skip] if skip < len(found) else at), name
    return at + 1


def _names_on(line: str) -> list[object]:
    line = line[:400]
    if line.lstrip().startswith("#"):
        return []
    header = _HEADER.match(line)
    return [plain_name(name) for name in ([header[1]] if header else _KEY.findall(line))]
