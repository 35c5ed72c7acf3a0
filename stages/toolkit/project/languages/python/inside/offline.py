"""Stands in for the tools that manage environments, so that a project's own scripts work with no network.

Set-up has installed the dependencies, so `poetry install` does nothing and `poetry run pytest` runs pytest.
With `--write FOLDER` it makes the shims. Otherwise its arguments are a shim's folder, name and arguments.
"""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from pathlib import Path

TOOLS = ("pip", "pip3", "uv", "uvx", "poetry", "pdm", "pipenv", "coverage")
INSTALLS = ("install", "sync", "lock", "venv")
# The options of `uv run` and `uvx` that would build another environment.
UV_OPTIONS = ("--with", "--with-requirements", "--with-editable", "--from", "--python", "-p", "--resolution")
UV_FLAGS = ("--isolated", "--locked", "--frozen", "--exact", "--upgrade", "-U", "--no-project", "--active")
UV_KEPT_OPTIONS = (
    "--group",
    "--only-group",
    "--no-group",
    "--extra",
    "--package",
    "--directory",
    "--project",
    "--env-file",
)
COVERAGE_OPTIONS = ("--source", "--rcfile", "--include", "--omit", "--context", "--data-file", "--concurrency")


def write(folder: str) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    for tool in TOOLS:
        program = Path(folder, tool)
        call = shlex.join([sys.executable, "-IS", __file__, folder, tool])
        program.write_text(f'#!/bin/sh\nexec {call} "$@"\n', encoding="utf-8")
        program.chmod(0o755)


def replacement(tool: str, words: list[str], is_test_run: bool) -> list[str]:
    """The command to run in place of this one, which is empty if there is nothing to do."""
    action = next((word for word in words if not word.startswith("-") and word != "pip"), "")
    rest = words[words.index(action) + 1 :] if action else []
    if tool == "coverage":
        return _without_coverage(action, rest) if is_test_run else [tool, *words]
    if tool == "uvx":
        command = _after_options(words, UV_OPTIONS)
        return [command[0].partition("@")[0], *command[1:]] if command else [tool, *words]
    if action in INSTALLS:
        return []
    if action != "run":
        return [tool, *words]
    return ["uv", "run", *_in_this_environment(rest)] if tool == "uv" else _after_options(rest, ())


def _without_coverage(action: str, words: list[str]) -> list[str]:
    """Arcus measures coverage itself, and a second tracer would get in its way."""
    return ["python", *_after_options(words, COVERAGE_OPTIONS)] if action == "run" else []


def _after_options(words: list[str], taking_a_value: tuple[str, ...]) -> list[str]:
    while words and words[0].startswith("-") and words[0] != "-m":
        words = words[2:] if words[0] in taking_a_value else words[1:]
    return words


def _in_this_environment(words: list[str]) -> list[str]:
    kept: list[str] = []
    while words and words[0].startswith("-") and words[0] not in ("-m", "--"):
        count = 2 if words[0] in (*UV_OPTIONS, *UV_KEPT_OPTIONS) else 1
        if words[0].partition("=")[0] not in (*UV_OPTIONS, *UV_FLAGS):
            kept += words[:count]
        words = words[count:]
    return kept + words


def main(folder: str, tool: str, *words: str) -> None:
    is_setup = "ARCUS_UV" in os.environ
    command = [tool, *words] if is_setup else replacement(tool, list(words), "ARCUS_PYTHON_REPORTER" in os.environ)
    if not command:
        reason = "Arcus measures coverage" if tool == "coverage" else "only set-up installs, from the manifests"
        print(f"Skipped `{shlex.join([tool, *words])}`: {reason}.", file=sys.stderr)
        return
    search = [each for each in os.get_exec_path() if each != folder or command[0] != tool]
    program = shutil.which(command[0], path=os.pathsep.join(search))
    if program is None:
        print(f"{command[0]}: command not found", file=sys.stderr)
        sys.exit(127)
    os.execv(program, [program, *command[1:]])


if __name__ == "__main__":
    if sys.argv[1] == "--write":
        write(sys.argv[2])
    else:
        main(*sys.argv[1:])
