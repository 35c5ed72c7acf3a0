"""Prints which extras to install, of those that the built metadata of the package in this folder gives.

Each argument is a list of names with commas. The first list that names an extra on offer is used.
"""

from __future__ import annotations

import json
import sys
from importlib.metadata import distributions
from pathlib import Path
from urllib.parse import unquote


def offered() -> list[str]:
    for distribution in distributions():
        url = json.loads(distribution.read_text("direct_url.json") or "{}").get("url", "")
        if unquote(url) == f"file://{Path.cwd()}":
            return distribution.metadata.get_all("Provides-Extra") or []
    return []


if __name__ == "__main__":
    extras = offered()
    choices = ([name for name in extras if name in wanted.split(",")] for wanted in sys.argv[1:])
    print(",".join(next(filter(None, choices), [])))
