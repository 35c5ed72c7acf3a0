"""Looks through `npm test`, `make check`, `uv run` and the like, to the programs that do the work."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from stages.toolkit.project.discovery.make import make_recipe
from stages.toolkit.project.discovery.package_scripts import package_scripts
from stages.toolkit.project.discovery.scripts import just_commands, script_commands
from stages.toolkit.project.languages.python.tasks import task_commands
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.shell import ASSIGNMENT, ShellCommand

# Each wrapper, with those of its options that take a value.
WRAPPERS = {
    "uv run": "--group --only-group --no-group --extra --with --with-requirements --python -p --package --resolution "
    "--env-file",
    "uv tool run": "--with --from --python -p",
    "uvx": "--with --from --python -p",
    "poetry run": "",
    "pipx run": "--spec --python",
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
MODULES_WITH_PROGRAMS = (
    "tox",
    "nox",
    "hatch",
    "pdm",
    "pipenv",
    "pip",
    "coverage",
    "mypy",
    "ruff",
    "black",
    "flake8",
    "uv",
    "poetry",
)
PROGRAM_FOLDER = re.compile(r"(^|/)(node_modules/\.bin|\.?venv/bin)$")
READERS = (package_scripts, make_recipe, just_commands, script_commands, task_commands)
MAX_DEPTH = 8
MAX_COMMANDS = 2000


def expand(layout: Layout, commands: list[ShellCommand]) -> list[ShellCommand]:
    visits = (found for command in commands for found in _expand(layout, command, MAX_DEPTH))
    return [command for command in islice(visits, MAX_COMMANDS) if command]


def _expand(layout: Layout, command: ShellCommand, depth: int) -> Iterator[ShellCommand | None]:
    yield None  # Counted, so that scripts which only call each other come to an end too.
    yield from _installed_by_uv_run(command)
    command = _unwrapped(command)
    if not command.words or not depth:
        return
    inner = next((read for reader in READERS if (read := reader(layout, command)) is not None), None)
    is_a_script = command.starts_with("just") or script_commands(layout, command) is not None
    # A script may do more than its reading shows, so it stays in the list.
    if inner is None or is_a_script:
        yield command
    is_a_call = is_a_script or command.starts_with("make")
    caller = command.caller or (command if is_a_call else None)
    for found in inner or ():
        inherited = replace(
            found,
            env=(*command.env, *found.env),
            via=(*command.via, *found.via),
            caller=caller,
            package_script=found.package_script or command.package_script,
            read_from=(*command.read_from, *found.read_from),
        )
        yield from _expand(layout, inherited, depth - 1)


def _installed_by_uv_run(command: ShellCommand) -> Iterator[ShellCommand]:
    """What the options of `uv run` ask for, written as a `pip install`."""
    if command.starts_with("uv", "run"):
        options = command.with_words(command.words[: -len(_unwrap_once(command).words) or None])
        wanted = [*options.values("--with"), *(["--all-extras"] if "--all-extras" in options.argv else [])]
        wanted += [f"--group={name}" for name in options.values("--group", "--only-group")]
        wanted += [f"--extra={name}" for name in options.values("--extra")]
        if wanted:
            yield replace(command, words=("pip", "install"), via=(*command.via, "uv")).plus(*wanted)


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
    if program.endswith(".py"):
        return command.with_words(["python", *words])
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
