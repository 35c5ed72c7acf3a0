"""Ruff's rules, which a comment may give by code (`F401`) or by name (`unused-import`)."""

from functools import cache
from pathlib import Path

# Ruff reports each of these once, at the start of a file.
ABOUT_THE_WHOLE_FILE = frozenset({"A005", "CPY001", "D100", "D104", "I002", "INP001", "N999"})


def code_of(rule: str) -> str:
    """The code of the rule with this name. A code, or a name that is not known, is returned as it is."""
    return _codes_by_name().get(rule, rule)


@cache
def _codes_by_name() -> dict[str, str]:
    lines = Path(__file__).with_suffix(".txt").read_text().splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return {name: code for code, name in rows}
