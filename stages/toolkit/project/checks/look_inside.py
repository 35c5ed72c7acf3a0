"""Looks through everything that can stand before a check: scripts, launchers, `python -m`, tox and nox."""

from dataclasses import replace

from stages.toolkit.project.checks.nox import nox_commands
from stages.toolkit.project.checks.tox import tox_commands
from stages.toolkit.project.discovery.checks import tool_of
from stages.toolkit.project.discovery.wrappers import expand
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.shell import ShellCommand

SESSION_READERS = {"tox": tox_commands, "nox": nox_commands}


def look_inside(layout: Layout, commands: list[ShellCommand]) -> list[ShellCommand]:
    found = []
    for command in expand(layout, commands):
        if read := SESSION_READERS.get(command.argv[0]):
            inner = [replace(each, env=(*command.env, *each.env)) for each in read(layout, command)]
            found += expand(layout, inner)
        else:
            found.append(command)
    return list(map(_as_a_program, found))


def session_of(command: ShellCommand) -> str:
    """The tox environment or nox session that a command was found in, or the empty string."""
    return next((step for step in command.via if step.partition(" ")[0] in SESSION_READERS), "")


def _as_a_program(command: ShellCommand) -> ShellCommand:
    """`python -m pylint` and `ruff@0.4 check` become `pylint` and `ruff check`."""
    words = command.words[2:] if command.starts_with("python", "-m") else command.words
    if not words:
        return command
    program = command.with_words([words[0].partition("@")[0].replace("pre_commit", "pre-commit"), *words[1:]])
    return program if tool_of(program) or program.starts_with("pre-commit") else command
