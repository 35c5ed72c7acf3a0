"""tox and nox. Set-up asks the tool what its tests install and run, and leaves a shim that runs that offline."""

import re
from collections.abc import Iterator
from shlex import join as shell_join
from shlex import quote

from stages.toolkit.project.languages.ecosystem import Need
from stages.toolkit.project.languages.python.inside.ranking import NOT_THE_MAIN_TESTS
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.shell import ShellCommand, join

NAMING_OPTIONS = {"tox": ("-e", "--env"), "nox": ("-s", "-e", "--session", "--sessions")}
NAMING_VARIABLES = ("TOXENV=", "NOXSESSION=")
NO_RUN = {"list", "l", "config", "c", "devenv", "-l", "-a", "-av", "--list", "--listenvs", "--notest", "--install-only"}


def names(command: ShellCommand) -> list[str]:
    """The tox environments or nox sessions that the command names."""
    values = command.values(*NAMING_OPTIONS[command.argv[0]])
    values += [word[2:] for word in command.argv if re.match(r"-[es][^=]", word)]
    values += [entry.partition("=")[2].strip("'\"") for entry in command.env if entry.startswith(NAMING_VARIABLES)]
    return [name for value in values for name in value.split(",") if name and not name.startswith("-")]


def runs_tests(command: ShellCommand) -> bool:
    if command.argv[0] not in NAMING_OPTIONS or NO_RUN & set(command.argv):
        return False
    return not names(command) or not all(map(NOT_THE_MAIN_TESTS.search, names(command)))


def normalise(command: ShellCommand) -> ShellCommand:
    """The tool with no option but the names of what runs tests."""
    tool = command.argv[0]
    wanted = [name for name in names(command) if not NOT_THE_MAIN_TESTS.search(name)]
    options = [NAMING_OPTIONS[tool][0], ",".join(dict.fromkeys(wanted))] if wanted else []
    return command.with_words([tool]).plus(*options)


def settings_file(layout: Layout, folder: str, tool: str) -> str | None:
    if tool == "nox":
        return "noxfile.py" if layout.has(folder, "noxfile.py") else None
    holds_settings = {
        "tox.ini": any(name.startswith(("tox", "testenv")) for name in layout.table(folder, "tox.ini")),
        "setup.cfg": "tox:tox" in layout.table(folder, "setup.cfg"),
        "tox.toml": layout.has(folder, "tox.toml"),
        "pyproject.toml": bool(layout.table(folder, "pyproject.toml", "tool", "tox")),
    }
    return next((name for name, holds in holds_settings.items() if holds), None)


def usual_session(layout: Layout, folder: str) -> str | None:
    if settings_file(layout, folder, "tox"):
        return "tox"
    return "nox" if re.search(r"def (test|unit)", layout.text(folder, "noxfile.py")) else None


def setup_steps(need: Need) -> Iterator[str]:
    """What to run comes from the base. A change's own settings only add what they install."""
    for command in need.tests:
        if not runs_tests(command):
            continue
        tool, typed = command.argv[0], shell_join(command.argv)
        enter = f"cd {quote('./' + command.folder.removeprefix(need.folder).lstrip('/'))}"
        # If the tool cannot be asked, as when its settings need an older version of it, pytest is the best guess.
        guess = f'python "$ARCUS_INSIDE/replay.py" {quote(typed)}'
        asked = _ask(need.base, command, typed)
        yield f"{enter}; {asked} || {guess}" if asked else f"{enter}; {guess}"
        if _settings(need.layout, command.folder, tool) != _settings(need.base, command.folder, tool):
            yield f"{enter}; {_ask(need.layout, command, '') or 'true'} || true"


def _settings(layout: Layout, folder: str, tool: str) -> object:
    name = settings_file(layout, folder, tool)
    if name == "pyproject.toml":
        return layout.table(folder, name, "tool", "tox")
    return name and layout.text(folder, name)


def _ask(layout: Layout, command: ShellCommand, typed: str) -> str | None:
    """With no `typed` command to stand in for, it only installs."""
    tool = command.argv[0]
    name = settings_file(layout, command.folder, tool)
    if name is None:
        return None
    text = layout.text(command.folder, name)
    plugins = {
        "uv-venv": "tox-uv",
        "import nox_poetry": "nox-poetry",
        "from nox_poetry": "nox-poetry",
        "nox_uv": "nox-uv",
    }
    extra = "".join(f" --with {plugin}" for sign, plugin in plugins.items() if sign in text)
    arguments = shell_join([typed, name, layout.oids[join(command.folder, name)], *names(command)])
    python = f'uv tool run -q --python "$VIRTUAL_ENV/bin/python" --from {tool}{extra} python'
    return f'{python} "$ARCUS_INSIDE/ask_{tool}.py" {arguments}'
