"""The checks in a tox environment. Its tests are not read here: set-up asks tox itself about those."""

import re
import shlex
from dataclasses import replace
from typing import Any

from stages.toolkit.project.languages.python import sessions
from stages.toolkit.project.layout import Layout, items, mapping, strings
from stages.toolkit.project.shell import ASSIGNMENT, ShellCommand, split

PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
RUNS_TESTS = re.compile(r"^(?!pip ).*(\b(py\.?test|unittest|run_?tests?\.py)( |$)|manage\.py test|^coverage )")
CONDITIONAL = re.compile(r"[\w!,{}.-]+:\s")


def tox_checks(layout: Layout, command: ShellCommand) -> list[ShellCommand] | None:
    if not command.starts_with("tox"):
        return None
    places = {"toxinidir": ".", "toxroot": ".", "envpython": "python", "envtmpdir": '"$TMPDIR"', "/": "/"}

    def fill(match: re.Match[str]) -> str:
        name, _, rest = match[1].partition(":")
        default = {"posargs": rest, "env": rest.partition(":")[2]}.get(name, "")
        return places.get(name.replace("_", ""), default)

    commands = []
    for name in sessions.names(command) or [""]:
        script = _script(_settings(layout, command.folder, name))
        script = PLACEHOLDER.sub(fill, PLACEHOLDER.sub(fill, script))
        found = [replace(each, via=("tox",)) for each in split(script, command.folder, command.source)]
        others = [each for each in found if not RUNS_TESTS.search(" ".join(each.argv[:4]))]
        is_for_tests = len(others) < len(found)
        commands += [each for each in others if not (is_for_tests and each.starts_with("pip"))]
    return commands


def _settings(layout: Layout, folder: str, name: str) -> dict[str, Any]:
    ini = layout.table(folder, "tox.ini") or layout.table(folder, "setup.cfg")
    if "testenv" in ini:
        return {**mapping(ini, "testenv"), **mapping(ini, f"testenv:{name}")}
    toml = layout.table(folder, "tox.toml") or layout.table(folder, "pyproject.toml", "tool", "tox")
    return {**mapping(toml, "env_run_base"), **mapping(toml, "env", name)}


def _script(settings: dict[str, Any]) -> str:
    def lines(*keys: str) -> list[str]:
        return [line for key in keys for line in strings(settings.get(key)) if not CONDITIONAL.match(line)]

    variables = [re.sub(r"\s*=\s*", "=", line, count=1) for line in lines("setenv", "set_env")]
    variables += [f"{name}={value}" for name, value in mapping(settings, "set_env").items() if isinstance(value, str)]
    exports = [f"export {entry}" for entry in variables if ASSIGNMENT.match(entry) and not re.search(r"[\s{]", entry)]
    wanted = [line if line.startswith("-") else shlex.quote(line.split(" #")[0]) for line in lines("deps")]
    wanted += [shlex.quote(f".[{extra}]") for extra in lines("extras")]
    wanted += [f"--group {shlex.quote(group)}" for group in lines("dependency_groups")]
    listed = [" ".join(map(_word, words)) for words in items(settings.get("commands")) if isinstance(words, list)]
    commands = [line.removeprefix("- ") for line in lines("commands")] + listed
    return "\n".join([*exports, *([f"pip install {' '.join(wanted)}"] if wanted and commands else []), *commands])


def _word(word: object) -> str:
    return shlex.quote(word) if isinstance(word, str) and "{" not in word else " ".join(_filled_later(word))


def _filled_later(word: object) -> list[str]:
    return [word] if isinstance(word, str) else strings(mapping(word).get("default"))
