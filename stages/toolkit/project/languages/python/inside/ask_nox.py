"""Asks a noxfile what its test session would install and run, by calling it with a session that only takes notes.

Arguments: the command, the name and the blob of the base's noxfile, and the sessions that it names.
"""

from __future__ import annotations

import os
import re
import sys
import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from ranking import NOT_THE_MAIN_TESTS, rank  # type: ignore[import-not-found]
from replay import ToolAnswer, ToolStep, apply, read_blob  # type: ignore[import-not-found]


class Session:
    """The parts of `nox.Session` that sessions use."""

    def __init__(self, name: str) -> None:
        self.answer = ToolAnswer()
        self.name = name
        self.python = "{}.{}".format(*sys.version_info)
        self.posargs: list[str] = []
        self.env: dict[str, str] = {}
        self.interactive = False
        self.venv_backend = "uv"
        self.bin = "@VENV@/bin"
        self.bin_paths = [self.bin]
        self.virtualenv = SimpleNamespace(location="@VENV@", bin=self.bin, env=self.env, venv_backend="uv")
        self.invoked_from = str(Path.cwd())
        self.cache_dir = Path(tempfile.mkdtemp())
        self._folder = "."

    def install(self, *words: object, **options: object) -> None:
        self.answer.add_install([str(word) for word in words])

    def run(self, *words: object, env: dict[str, Any] | None = None, **options: object) -> str:
        variables = {name: str(value) for name, value in {**self.env, **(env or {})}.items() if value is not None}
        self.answer.add_step(ToolStep([str(word) for word in words], variables, self._folder))
        return ""

    run_install = run_always = run

    def chdir(self, folder: str) -> nullcontext[None]:
        if not Path(folder).is_absolute() and Path(folder).is_dir():
            self._folder = str(folder)
        return nullcontext()

    cd = chdir

    def create_tmp(self) -> str:
        return tempfile.gettempdir()

    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *arguments, **options: None  # log, notify and the like.


def main(command: str, file: str, oid: str, *named: str) -> None:
    before = dict(os.environ)
    module = sys.modules["noxfile"] = ModuleType("noxfile")
    module.__file__ = str(Path(file).absolute())
    sys.path.append(str(Path.cwd()))
    exec(compile(read_blob(oid), module.__file__, "exec"), vars(module))
    sessions = __import__("nox.registry").registry.get()
    asked = [re.sub(r"(-(pypy-?)?[\d.]+t?)?(\(.*)?$", "", name) for name in named]
    usual = rank([name for name in sessions if re.search("test|unit", name)], sys.version_info[:2])
    for name in filter(sessions.get, [*asked, *usual]):
        session = Session(name)
        session.env.update({name: value for name, value in os.environ.items() if name not in before})
        sessions[name](session, **_parameters(sessions[name]))
        if session.answer.runs_tests:
            apply(session.answer, command)
            return
    sys.exit("The noxfile has no session that runs tests.")


def _parameters(function: Any) -> dict[str, Any]:
    """Of a parametrised session, the first case that is not for an unreleased or oldest version."""
    cases: list[dict[str, Any]] = [case.call_spec for case in getattr(function, "parametrize", [])]
    chosen = next(
        (case for case in cases if not NOT_THE_MAIN_TESTS.search(str(list(case.values())))), cases[0] if cases else {}
    )
    return {name: value for name, value in chosen.items() if name != "python"}


if __name__ == "__main__":
    main(*sys.argv[1:])
