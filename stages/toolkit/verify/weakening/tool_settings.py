"""Each checking tool's settings, whichever of its usual files holds them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from stages.toolkit.project.languages.registry import any_sign
from stages.toolkit.verify.change import FileVersion
from stages.toolkit.verify.weakening.settings_formats import parse_settings

Key = tuple[str, ...]  # A folder, a tool, and then the setting's name with the tables around it.

_SHARED_FILE = re.compile(any_sign(lambda signs: signs.shared_settings_files))
_OWN_FILE = re.compile(
    rf"\.?(?P<tool>codecov|pre-commit-|{any_sign(lambda signs: signs.settings_file_tools)})"
    r"((rc|\.?config)(\.[\w.-]+)?|ignore|\.(ini|toml|jsonc?|ya?ml)|(?<=^\.flake8)|(?<=^\.bandit))"
)
_TOOL_SECTION = re.compile(
    rf"(?:tool:)?({any_sign(lambda signs: signs.settings_section_tools)})(?:Config|(?=Ignore))?(?:[:.-]?(.+))?"
)
_FILLER_WORDS = {"lint", "ini_options", "pytest", "flake8", "mypy", "compileroptions", "bandit", "overrides"}
_SETUP_CFG_FIRST = ("setup.cfg", "tox.ini", "pyproject.toml")
_IDENTIFIES_A_TABLE = ("module", "id")


@dataclass(frozen=True)
class ToolSetting:
    path: str
    values: tuple[str, ...]


def holds_settings(path: str) -> bool:
    name = path.rpartition("/")[2]
    return bool(_SHARED_FILE.fullmatch(name) or _OWN_FILE.fullmatch(name))


def settings_in(versions: Iterable[FileVersion]) -> dict[Key, ToolSetting]:
    """Every setting in these files. Where several in one folder configure a tool, only the one that it reads counts."""
    tools: dict[Key, dict[Key, ToolSetting]] = {}
    ranks: dict[Key, int] = {}
    for version in versions:
        found: dict[Key, dict[Key, list[str]]] = defaultdict(lambda: defaultdict(list))
        for tool, within, table in _tables(version):
            known = found[str(PurePosixPath(version.path).parent), tool]
            for key, value in _flattened(within, table):
                known[tuple(word for word in key if word not in _FILLER_WORDS)].append(value)
        for place, values in found.items():
            rank = _rank(version.name, tool=place[1])
            if rank <= ranks.get(place, rank):
                ranks[place] = rank
                tools[place] = {key: ToolSetting(version.path, tuple(items)) for key, items in values.items()}
    return {(*place, *key): setting for place, settings in tools.items() for key, setting in settings.items()}


def _rank(name: str, tool: str) -> int:
    """How early a tool looks in a file. It looks in a file of its own first, and stops at the first with settings."""
    if not _SHARED_FILE.fullmatch(name):
        return 0
    order = _SETUP_CFG_FIRST if tool in ("coverage", "flake8") else _SETUP_CFG_FIRST[::-1]
    return 1 + (order.index(name) if name in order else len(order))


def _tables(version: FileVersion) -> Iterator[tuple[str, Key, Any]]:
    """Each tool's part of a file: the tool, the section's name if it has one, and the content."""
    content = parse_settings(version)
    if own := _OWN_FILE.fullmatch(version.name):
        several = own["tool"] in ("ts", "js") or version.name.endswith("ignore")
        yield version.name if several else own["tool"], (), content
    elif isinstance(content, dict):
        sections = content | _table(content, "tool") | _table(content, "workspace")
        for name, table in sections.items():
            if match := _TOOL_SECTION.fullmatch(name):
                yield match[1], (_normalised(match[2]),) if match[2] else (), table


def _table(content: dict[str, Any], name: str) -> dict[str, Any]:
    return table if isinstance(table := content.get(name), dict) else {}


def _flattened(key: Key, value: Any) -> Iterator[tuple[Key, str]]:
    """Each value under `value`, with its key. A table for one module or hook gets that name in its key."""
    if isinstance(value, dict):
        label: Any = next((value[name] for name in _IDENTIFIES_A_TABLE if name in value), [])
        scopes: list[Key] = [(_normalised(str(one)),) for one in (label if isinstance(label, list) else [label])]
        for scope in scopes or [()]:
            for name, inner in value.items():
                yield from _flattened((*key, *(scope if key else ()), _normalised(name)), inner)
    elif isinstance(value, list):
        for item in value:
            yield from _flattened(key, item)
    else:
        yield key, str(value).lower() if isinstance(value, bool) else str(value).strip()


def _normalised(name: str) -> str:
    return name.lower().replace("-", "_").removeprefix("extend_").removeprefix("mypy_")
