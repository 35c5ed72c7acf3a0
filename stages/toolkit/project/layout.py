"""One tree's file names and small configuration files, read once so that finding commands needs no more git."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from stages.toolkit.base.parsing import Unparsable, parse_ini, parse_json, parse_toml, parse_yaml

# By a file's suffix, or by its name if it has none.
PARSERS: dict[str, Callable[[str], object]] = {
    "json": parse_json,
    "toml": parse_toml,
    "Pipfile": parse_toml,
    "ini": parse_ini,
    "cfg": parse_ini,
    "yaml": parse_yaml,
    "yml": parse_yaml,
}
# What is under these belongs to some other project, or only shows how to use this one.
ASIDE = re.compile(
    r"(^|/)(\.[^/]+|node_modules|vendor|third_party|_?examples?|samples?|demos?|docs?|website|templates?|bench|"
    r"benchmarks?|fuzz|(__)?(tests?|fixtures?)(__)?|testdata|e2e|playground)/"
)


@dataclass
class Layout:
    oids: dict[str, str]  # The id of each file's content, by path.
    texts: dict[str, str]  # The text of the files that say how to install, check or test, by path.
    submodules: dict[str, str | None] = field(default_factory=dict)  # None for one that cannot be fetched.
    manifests: Sequence[str] = ()
    _parsed: dict[str, dict[str, Any]] = field(default_factory=dict)

    @cached_property
    def folders(self) -> set[str]:
        holding_files = {path[: path.rfind("/") + 1] for path in self.oids}
        return {folder[: slash.start()] for folder in holding_files for slash in re.finditer("/", folder)}

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.oids)

    def has(self, folder: str, *names: str) -> bool:
        return any(posixpath.join(folder, name) in self.oids for name in names)

    def is_own_folder(self, folder: str) -> bool:
        """Whether it exists and holds the project itself, not its examples, documents or vendored code."""
        return not folder or (folder in self.folders and not ASIDE.search(f"{folder}/"))

    def under(self, folder: str) -> list[str]:
        """The paths in `folder`, relative to it."""
        if not folder:
            return self._sorted
        start, end = (bisect_left(self._sorted, folder + mark) for mark in "/0")  # "0" follows "/".
        return [path[len(folder) + 1 :] for path in self._sorted[start:end]]

    def folders_with(self, *names: str) -> list[str]:
        found = (
            path
            for path in self.oids
            if path.endswith(names) and posixpath.basename(path) in names and not ASIDE.search(path)
        )
        return sorted(set(map(posixpath.dirname, found)))

    def text(self, folder: str, name: str) -> str:
        return self.texts.get(posixpath.join(folder, name), "")

    def table(self, folder: str, name: str, *keys: str) -> dict[str, Any]:
        """A mapping inside a data file. One that does not parse is empty: its own tool will say what is wrong."""
        path = posixpath.join(folder, name)
        if path not in self._parsed:
            try:
                self._parsed[path] = mapping(PARSERS[name.rpartition(".")[2]](self.text(folder, name)))
            except Unparsable:
                self._parsed[path] = {}
        return mapping(self._parsed[path], *keys)


def mapping(value: object, *keys: str) -> dict[str, Any]:
    """The mapping under these keys, or an empty one if anything else is there."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def strings(value: object) -> list[str]:
    """A list's strings, or a string's lines."""
    found = value.splitlines() if isinstance(value, str) else items(value)
    return [item.strip() for item in found if isinstance(item, str) and item.strip()]
