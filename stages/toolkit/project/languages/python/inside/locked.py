"""Prints the versions in a lock file of PDM, Poetry or Pipenv as constraints."""

from __future__ import annotations

import re
import sys
from collections import Counter
from pathlib import Path

IN_TOML = r'(?m)^name = "([^"]+)"\nversion = "([^"]+)"'
IN_JSON = r'"([\w.-]+)": \{[^{}]*?"version": "==([^"]+)"'


def constraints(lock: str) -> list[str]:
    """A package that is locked at several versions, for several Pythons, is left free."""
    pins = sorted({*re.findall(IN_TOML, lock), *re.findall(IN_JSON, lock)})
    versions = Counter(name for name, _ in pins)
    return [f"{name}=={version}" for name, version in pins if versions[name] == 1]


if __name__ == "__main__":
    print("\n".join(constraints(Path(sys.argv[1]).read_text(encoding="utf-8-sig"))))
