"""Finds the line on which a setting is written. The TOML parser keeps no positions."""

import re
from collections.abc import Sequence

from stages.toolkit.config.schema import CONFIG_PATH, plain_name

# The tables, list positions and key that lead to a value, such as ("rules", 1, "forbid").
SettingPath = Sequence[str | int]

SEARCHED_CHARACTERS = 400  # of each line
_HEADER = re.compile(r"\s*+\[\[?\s*+[\"']?([\w -]++)[\"']?\s*+\]\]?\s*(#.*)?$")
_KEY = re.compile(r"""(?:^|[{,.])\s*+["']?([\w -]++)["']?\s*+(?=[=.])""")


class SettingLines:
    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self._names = [_names_on(line[:SEARCHED_CHARACTERS]) for line in lines]

    def number(self, path: SettingPath) -> int:
        """Return the line's number, from 1, by following the path's names down the file."""
        index, name = 0, None
        for part in path:
            # A list position means that many further mentions of the name before it, as in `[[rules]]`.
            skipped = part if isinstance(part, int) else 0
            if isinstance(part, str):
                name = plain_name(part)
            mentions = [at for at in range(index, len(self._names)) if name in self._names[at]]
            if skipped < len(mentions):
                index = mentions[skipped]
        return index + 1

    def text(self, path: SettingPath) -> str:
        return self._lines[self.number(path) - 1]

    def message(self, path: SettingPath, cause: str) -> str:
        """Put the file, the line and the setting's name before the cause of an error."""
        name = ".".join(part for part in path if isinstance(part, str))
        return f"{CONFIG_PATH}, line {self.number(path)}: {name}: {cause}"


def _names_on(line: str) -> list[object]:
    if line.lstrip().startswith("#"):
        return []
    if header := _HEADER.match(line):
        return [plain_name(header[1])]
    return [plain_name(name) for name in _KEY.findall(line)]
