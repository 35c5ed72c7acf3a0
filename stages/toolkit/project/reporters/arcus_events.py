"""What the Python reporters share. They run in the repository's interpreter, which may be as old as 3.8."""

from __future__ import annotations

import filecmp
import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import arcus_listen  # type: ignore[import-not-found]

CONTINUATIONS = ("[", "::")
ACTIVE = "ARCUS_REPORTER_ACTIVE"


class Events:
    """One run of a test runner. While it is open, a runner that a test starts does not report."""

    current: Events | None = None

    @classmethod
    def open(cls, worker: str = "") -> Events | None:
        """None inside another run. `worker` names a pytest-xdist worker, which is part of its controller's run."""
        if cls.current or "PYTEST_CURRENT_TEST" in os.environ:
            return None
        if worker:
            is_nested = os.environ.get(ACTIVE) != "main"
        else:  # A test may clear the environment of a process that it starts.
            is_nested = ACTIVE in os.environ or any(_marker(process).exists() for process in _ancestors())
        if not is_nested:
            cls.current = cls(worker or "main")
        return cls.current

    def __init__(self, role: str) -> None:
        settings = json.loads(Path(arcus_listen.settings_file).read_text())
        self.root = Path(settings["root"])
        self.only: dict[str, list[str] | None] | None = settings["only"]
        # Held from the start, as tests patch `open`, `os` and `json`, and change folder.
        self._file = Path(settings["events"]).open("ab", buffering=0)  # noqa: SIM115
        self._encode = json.JSONEncoder().encode
        self._marker = _marker(os.getpid())
        self._marker.touch()
        os.environ[ACTIVE] = role
        # A test that calls pip or tox gets the real one.
        folders = os.environ.get("PATH", "").split(os.pathsep)
        os.environ["PATH"] = os.pathsep.join(each for each in folders if not each.startswith(settings["shims"]))
        self._coverage: Any = None
        if settings["coverage"]:
            with suppress(ImportError):
                coverage = __import__("coverage")
                self._coverage = coverage.Coverage(data_file=None, config_file=False, include=[f"{self.root}/*"])
                self._coverage.set_option("run:disable_warnings", ["no-data-collected", "already-imported"])
                self._coverage.start()

    def close(self) -> None:
        Events.current = None
        os.environ.pop(ACTIVE, None)
        self._file.close()
        with suppress(OSError):
            self._marker.unlink()

    def write(self, event: str, **details: object) -> None:
        self._file.write(self._encode({"event": event, **details}).encode() + b"\n")

    def wants(self, path: str, name: str | None = None) -> bool:
        if self.only is None:
            return True
        names = self.only.get(os.path.relpath(path, self.root), [])
        if names is None or name is None:
            return names != []
        return name in names or any(name.startswith(wanted + mark) for wanted in names for mark in CONTINUATIONS)

    def finish(self) -> None:
        self._report_foreign_code()
        if self._coverage is None:
            return
        self._coverage.stop()
        for path in self._coverage.get_data().measured_files():
            with suppress(sys.modules["coverage"].CoverageException):
                _, executable, _, missing, _ = self._coverage.analysis2(path)
                self.write("lines", path=path, covered=sorted(set(executable) - set(missing)), executable=executable)

    def _report_foreign_code(self) -> None:
        """Find a module of the tree that was imported from an installed copy with other contents."""
        places = [base / folder for base in {Path.cwd(), self.root} for folder in ("", "src", "lib")]
        for module in list(sys.modules.values()):
            # Not `getattr`, which would wake a lazy module.
            with suppress(AttributeError, OSError):
                file = str(object.__getattribute__(module, "__dict__").get("__file__"))
                _, installed, name = file.rpartition("/site-packages/")
                for own in (place / name for place in places if installed and "/" in name):
                    if own.is_file() and not filecmp.cmp(own, file, shallow=False):
                        self.write("foreign", path=str(own))


def _marker(process: int) -> Path:
    return Path(arcus_listen.settings_file).with_name(f"reporting-{process}")


def _ancestors() -> Iterator[int]:
    process = os.getppid()
    with suppress(OSError):  # Without /proc only the parent is known.
        while process > 1:
            yield process
            process = int(Path(f"/proc/{process}/stat").read_bytes().rpartition(b")")[2].split()[1])
