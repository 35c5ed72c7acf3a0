"""Tells apart what pyproject.toml says about dependencies from its tools' settings."""

import posixpath
import re
from contextlib import suppress

from stages.toolkit.base.parsing import Unparsable, parse_toml
from stages.toolkit.project.layout import Layout, mapping

PACKAGING_TOOLS = ("uv", "poetry", "hatch", "setuptools", "setuptools_scm", "flit", "pdm", "maturin", "scikit-build")
_PYTEST_TABLE = re.compile(r"(?ms)^\[tool\.pytest\b.*?(?=^\[(?!tool\.pytest\b)[\w\[\"]|\Z)")


def installed_part(layout: Layout, path: str) -> object:
    folder, name = posixpath.split(path)
    if name == "pyproject.toml" and (table := layout.table(folder, name)):
        return {**table, "tool": {tool: mapping(table, "tool", tool) for tool in PACKAGING_TOOLS}}
    return None


def with_runner_settings(manifest: str, other: str) -> str | None:
    wanted = _pytest_settings(other)
    if _pytest_settings(manifest) == wanted:
        return None
    text = "\n".join([_PYTEST_TABLE.sub("", manifest), *_PYTEST_TABLE.findall(other)])
    with suppress(Unparsable):
        if _pytest_settings(text) == wanted:
            return text
    return other  # The table is written in a way that cannot be cut out.


def _pytest_settings(text: str) -> object:
    return mapping(parse_toml(text), "tool").get("pytest")
