"""Finds settings that are valid TOML, but almost surely not what their author meant."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from stages.toolkit.config.error_messages import MAX_ERRORS_SHOWN, USE_SINGLE_QUOTES, where_it_belongs
from stages.toolkit.config.lines import SettingLines, SettingPath
from stages.toolkit.config.schema import plain_name

# Characters that no setting holds on purpose, with the escape that makes each.
_NEVER_MEANT = {"\b": r"\b", "\f": r"\f"}
# A path holds none of these either: "docs\notes" has a line break in it.
_NEVER_IN_A_PATH = _NEVER_MEANT | {"\t": r"\t", "\n": r"\n", "\r": r"\r"}
_PATH_SETTINGS = {"spec_dir", "report", "test_paths", "source_paths", "must_exist", "must_not_exist", "paths"}


def describe_mistakes(lines: Sequence[str], document: dict[str, Any]) -> str:
    """Return one line for each mistake, or the empty string."""
    setting_lines = SettingLines(lines)
    found = (setting_lines.message(path, cause) for path, cause in _mistakes(setting_lines, document))
    return "\n".join(islice(found, MAX_ERRORS_SHOWN))


def _mistakes(lines: SettingLines, document: dict[str, Any]) -> Iterator[tuple[SettingPath, str]]:
    for path, text in _strings(document, ()):
        if cause := _unintended_escape(path, text):
            yield path, cause
    for table, variables in document.items():
        if plain_name(table) == "env" and isinstance(variables, dict):
            for name, value in variables.items():
                path = (table, name)
                if cause := _misplaced_setting(name, lines, path) or _altered_number(name, value, lines, path):
                    yield path, cause


def _strings(value: object, path: SettingPath) -> Iterator[tuple[SettingPath, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _strings(inner, (*path, key))
    elif isinstance(value, list):
        for position, inner in enumerate(value):
            yield from _strings(inner, (*path, position))


def _unintended_escape(path: SettingPath, text: str) -> str | None:
    names = [plain_name(part) for part in path if isinstance(part, str)]
    is_path = names[0] != "env" and names[-1] in _PATH_SETTINGS
    for character, escape in (_NEVER_IN_A_PATH if is_path else _NEVER_MEANT).items():
        if character in text.strip("\n"):
            return f"{escape} is read as a control character. {USE_SINGLE_QUOTES}"
    return None


def _misplaced_setting(name: str, lines: SettingLines, path: SettingPath) -> str | None:
    """A line added at the end of a file joins the last table. A name in capitals or in quotes is a variable."""
    place = None if name.isupper() else where_it_belongs(str(plain_name(name)))
    if place is None or re.search(rf"""["']{re.escape(name)}["']\s*=""", lines.text(path)):
        return None
    return f'under [env] this is a variable, and the setting belongs {place}. If you mean a variable, write "{name}".'


def _altered_number(name: str, value: object, lines: SettingLines, path: SettingPath) -> str | None:
    """Variables are text, and a number such as 3.10 or 0o755 does not turn back into what was written."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    written = re.search(rf"""(?<!\w){re.escape(name)}["']?\s*=\s*([\w.+-]+)""", lines.text(path))
    if written is None or written[1] == str(value):
        return None
    return f'TOML reads {written[1]} as the number {value}. Put it in quotes: {name} = "{written[1]}".'
