"""Attaches Arcus's reporters to pytest and unittest when a process imports them.

Every Python in the sandbox imports this at start-up, so it imports almost nothing itself.
"""

from __future__ import annotations

import os
import sys

settings_file = ""


def attach(settings: str) -> None:
    """Does nothing unless Arcus is running the tests, which is when `settings` exists."""
    global settings_file
    if not settings_file and os.access(settings, os.R_OK):
        settings_file = settings
        sys.meta_path.insert(0, _ImportWatcher())  # type: ignore[arg-type]


class _ImportWatcher:
    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name not in ("_pytest.config", "unittest"):
            return None
        others = (each for each in sys.meta_path if hasattr(each, "find_spec") and not isinstance(each, _ImportWatcher))
        spec = next(filter(None, (finder.find_spec(name, path) for finder in others)), None)  # type: ignore[arg-type]
        if spec is None or not hasattr(spec.loader, "path"):  # Only a loader of this one file may be changed.
            return spec
        execute = spec.loader.exec_module  # type: ignore[union-attr]

        def execute_and_attach(module: object) -> None:
            execute(module)  # type: ignore[arg-type]
            if name == "unittest":
                __import__("arcus_unittest").attach()
            else:
                module.default_plugins += ("arcus_pytest",)  # type: ignore[attr-defined]

        spec.loader.exec_module = execute_and_attach  # type: ignore[union-attr, method-assign]
        return spec
