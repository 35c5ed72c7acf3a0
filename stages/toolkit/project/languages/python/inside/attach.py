"""Makes each virtual environment that set-up created load the reporters, even if a tool clears the variables.

Arguments: the reporters' folder, the file whose presence turns them on, and the folders to search.
"""

import os
import sys
from pathlib import Path

DEEPEST = 4


def main(reporters: str, settings: str, *folders: str) -> None:
    lines = f"{reporters}\nimport arcus_listen; arcus_listen.attach({settings!r})\n"
    for top in folders:
        for folder, inner, names in os.walk(top):
            is_environment = "pyvenv.cfg" in names
            if is_environment:
                for site in Path(folder).glob("lib/*/site-packages"):
                    (site / "arcus.pth").write_text(lines, encoding="utf-8")
            if is_environment or folder.endswith("/node_modules") or folder[len(top) :].count("/") >= DEEPEST:
                inner.clear()


if __name__ == "__main__":
    main(*sys.argv[1:])
