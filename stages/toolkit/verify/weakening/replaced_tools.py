"""Recognises a change that swaps one tool for another which does its job, such as flake8 for Ruff."""

import re
from collections.abc import Iterable

_JS_RUNNERS = ("jest", "vitest", "mocha", "ava", "node")
_JS_LINTERS = ("eslint", "biome", "oxlint")
# The tools that can take over from each tool.
_SUCCESSORS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("flake8", "pylint", "pycodestyle", "isort", "black", "pyupgrade"), ("ruff",)),
    **dict.fromkeys(_JS_RUNNERS, _JS_RUNNERS),
    **dict.fromkeys(_JS_LINTERS, _JS_LINTERS),
    "unittest": ("pytest",),
    "mypy": ("pyright",),
    "pyright": ("mypy",),
    "tsc": ("tsgo",),
    "nyc": ("c8",),
    "tox": ("nox",),
    "nox": ("tox",),
}


def successor_of(tool: str, before: Iterable[str], after: Iterable[str]) -> str | None:
    """The tool that took over from `tool`, given the tools in use before and after. It must be a new one."""
    arrived = set(after) - set(before)
    return next((other for other in _SUCCESSORS.get(tool, ()) if other in arrived), None)


def tools_named_in(texts: Iterable[str]) -> set[str]:
    known = {*_SUCCESSORS, *(tool for tools in _SUCCESSORS.values() for tool in tools)}
    return {word for text in texts for word in re.findall(r"[a-z][a-z\d]*", text.lower())} & known
