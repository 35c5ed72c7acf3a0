"""Chooses, among tox environments or nox sessions, the everyday tests on this Python."""

from __future__ import annotations

import re

PYTHON_FACTOR = re.compile(r"(?<![^-])(py3\.?\d+t?|3\.\d+t?|py3?|py2\d|pypy[\d.]*)(?![^-])")
NOT_THE_MAIN_TESTS = re.compile(
    r"lint|docs?\b|mypy|typ(e|ing)|style|format|flake|report|combine|clean|bench|release|build|warn|integration|e2e"
    r"|min\b|minim|oldest|lowest|\bdev|dev\b|main|master|latest|nightly|upstream|pre\b|postgres|mysql|oracle"
)


def rank(names: list[str], version: tuple[int, int]) -> list[str]:
    """The best first, each with this Python in place of the one that it names."""
    major, minor = version
    ours = (f"py{major}{minor}", f"py{major}.{minor}", f"{major}.{minor}")
    shapes = [re.sub(r"[\d.]+", "", name) for name in names]

    def order(position: int) -> tuple[object, ...]:
        name = names[position]
        factor = PYTHON_FACTOR.search(name)
        is_ours = factor is not None and factor[0] in ours
        is_likely = factor is not None or "test" in name
        # Of names that differ only in their numbers, the last has the newest dependencies.
        first_alike = shapes.index(shapes[position])
        return (
            bool(NOT_THE_MAIN_TESTS.search(name)),
            not is_likely,
            not is_ours,
            name.count("-"),
            first_alike,
            -position,
        )

    def on_this_python(name: str) -> str:
        return PYTHON_FACTOR.sub(lambda factor: factor[0] if factor[0] in ours else ours[0], name)

    return list(dict.fromkeys(on_this_python(names[position]) for position in sorted(range(len(names)), key=order)))
