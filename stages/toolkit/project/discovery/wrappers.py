"""Looks through `npm test`, `make check`, `tox`, `uv run` and the like, to the programs that do the work."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from stages.toolkit.project.discovery.make import make_recipe
from stages.toolkit.project.discovery.package_scripts import package_scripts
from stages.toolkit.project.discovery.tox import tox_commands
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.shell import ASSIGNMENT, ShellCommand

# Each wrapper, with those of its options that take a value.
WRAPPERS = {
    "uv run": "--group --only-group --extra --with --with-requirements --python -p --package --resolution",
    "uv tool run": "--with --from --python -p",
    "uvx": "--with --from --python -p",
    "poetry run": "",
    "pdm run": "",
    "pipenv run": "",
    "coverage run": "--source --rcfile --include --omit --data-file --context",
    "npx": "-p --package",
    "npm exec": "",
    "pnpm exec": "",
    "yarn exec": "",
    "corepack": "",
    "c8": "-r --reporter -o --reports-dir -x --exclude -n --include --lines --branches --functions --statements",
    "nyc": "-r --reporter -x --exclude -n --include --lines --branches --functions --statements",
    "cross-env": "",
    "env": "-u",
    "time": "",
    "exec": "",
    "xvfb-run": "-s",
}
PYTHON = re.compile(r"python[\d.]*|py")
MODULES_WITH_PROGRAMS = ("tox", "pip", "coverage", "mypy", "ruff", "black", "flake8", "uv", "poetry")
PROGRAM_FOLDER = re.compile(r"(^|/)(node_modules/\.bin|\.?venv/bin)$")
MAX_DEPTH = 8
MAX_COMMANDS = 2000


def expand(layout: Layout, commands: list[ShellCommand]) -> list[ShellCommand]:
    visits = (found for command in commands for found in _expand(layout, command, MAX_DEPTH))
    return [command for command in islice(visits, MAX_COMMANDS) if command]


def _expand(layout: Layout, command: ShellCommand, depth: int) -> Iterator[ShellCommand | None]:
    yield None  # Counted, so that scripts which only call each other come to an end too.
    command = _unwrapped(command)
    if not command.words or not depth:
        return
    for look_inside in (package_scripts, make_recipe, tox_commands):
        if (inner := look_inside(layout, command)) is not None:
            for found in inner:
                inherited = replace(found, env=(*command.env, *found.env), via=(*command.via, *found.via))
                yield from _expand(layout, inherited, depth - 1)
            return
    yield command


def _unwrapped(command: ShellCommand) -> ShellCommand:
    while command.words and (simpler := _unwrap_once(command)) != command:
        command = simpler
    return command


def _unwrap_once(command: ShellCommand) -> ShellCommand:
    words, program = command.words, command.argv[0]
    if ASSIGNMENT.match(words[0]):
        return replace(command, words=words[1:], env=(*command.env, words[0]))
    if PROGRAM_FOLDER.search(posixpath.dirname(program)):
        return command.with_words([posixpath.basename(program), *words[1:]])
    if program in ("pytest", "py.test"):
        return command.with_words(["python", "-m", "pytest", *words[1:]])
    if program == "cargo" and words[1:] and words[1].startswith("+"):
        return command.with_words([program, *words[2:]])
    if PYTHON.fullmatch(program):
        is_program = words[1:2] in (("-m",), ("-Im",)) and words[2:] and words[2] in MODULES_WITH_PROGRAMS
        return command.with_words(words[2:] if is_program else ["python", *words[1:]])
    for wrapper, options in WRAPPERS.items():
        if command.starts_with(*wrapper.split()):
            return command.with_words(_wrapped(words[len(wrapper.split()) :], options.split()))
    return command


def _wrapped(words: tuple[str, ...], options: list[str]) -> tuple[str, ...]:
    while words and words[0].startswith("-"):
        if words[0] == "-m":
            return ("python", *words)
        words = words[2:] if words[0] in options else words[1:]
    return words
