"""Reads tox's environments to find their checks, which must be known before set-up can ask tox anything."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from stages.toolkit.project.languages.python import tox_nox
from stages.toolkit.project.layout import Layout, items, mapping, strings
from stages.toolkit.project.shell import ASSIGNMENT, ShellCommand, split

PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
REFERENCE = re.compile(r"\{\[([^\]]+)\]([\w-]+)\}")
CONDITIONAL = re.compile(r"([\w!,{}.-]+):\s+(.*)")
PLACES = {"toxinidir": ".", "toxroot": ".", "envpython": "python", "envtmpdir": '"$TMPDIR"', "/": "/"}
MAX_ENVIRONMENTS = 200


def tox_commands(layout: Layout, command: ShellCommand) -> list[ShellCommand]:
    """What the chosen environments run, with what they install written as a `pip install`."""
    settings = _ToxSettings(layout, command.folder)
    names = {_script(settings.of(name)): name for name in settings.chosen_by(command)}  # Many are alike.
    return [
        replace(found, via=(f"tox {name}",))
        for script, name in names.items()
        for found in split(script, command.folder, command.source)
    ]


class _ToxSettings:
    """A package's tox settings, in either the INI or the TOML form."""

    def __init__(self, layout: Layout, folder: str) -> None:
        self._ini = layout.table(folder, "tox.ini") or layout.table(folder, "setup.cfg")
        self._toml = layout.table(folder, "tox.toml") or layout.table(folder, "pyproject.toml", "tool", "tox")
        self._own: dict[str, dict[str, Any]] = {name: mapping(own) for name, own in mapping(self._toml, "env").items()}
        for section in self._ini:
            if section.startswith("testenv:"):
                self._own |= dict.fromkeys(_names(section.removeprefix("testenv:")), mapping(self._ini, section))

    def chosen_by(self, command: ShellCommand) -> list[str]:
        """By name, by factor (a part of a name between dashes), by label, or else the default list."""
        if named := tox_nox.names(command):
            return named
        core = mapping(self._ini, "tox") or mapping(self._ini, "tox:tox") or self._toml
        default = _names(",".join(strings(core.get("env_list", core.get("envlist")))))
        every = list(dict.fromkeys([*default, *self._own]))
        if factors := command.values("-f"):
            return [name for name in every if _holds(",".join(factors), name)]
        if labels := command.values("-m"):
            listed = dict(line.replace(" ", "").partition("=")[::2] for line in strings(core.get("labels")))
            own = [name for name in every if {*labels} & {*strings(self._own.get(name, {}).get("labels"))}]
            return [*own, *(name for label in labels for name in _names(listed.get(label, "")))]
        return default or [""]

    def of(self, name: str) -> dict[str, Any]:
        """An environment's settings, with each INI value reduced to the lines that apply to it."""
        base = mapping(self._ini, "testenv") or mapping(self._toml, "env_run_base")
        settings = {**base, **self._own.get(name, {})}
        return {key: self._lines(value, name) if isinstance(value, str) else value for key, value in settings.items()}

    def _lines(self, text: str, name: str) -> list[str]:
        text = REFERENCE.sub(lambda match: str(mapping(self._ini, match[1]).get(match[2], "")), text)
        kept = []
        for line in strings(text.replace("\\\n", " ")):
            conditional = CONDITIONAL.fullmatch(line)
            if not conditional:
                kept.append(line)
            elif _holds(conditional[1], name):
                kept.append(conditional[2])
        return kept


def _names(text: str) -> list[str]:
    """`lint, py3{11,12}` is `lint`, `py311` and `py312`."""
    parts = re.findall(r"(?:\{[^{}]*\}|[^,{}])+", text.replace(" ", ""))
    return list(islice((name for part in parts for name in _without_braces(part, 8)), MAX_ENVIRONMENTS))


def _without_braces(name: str, depth: int) -> Iterator[str]:
    braces = PLACEHOLDER.search(name)
    if not braces or not depth:
        yield name
        return
    choices = braces[1].split(",")
    if span := re.fullmatch(r"(\d{1,3})-(\d{1,3})", braces[1]):
        choices = [str(number) for number in range(int(span[1]), int(span[2]) + 1)]
    for choice in choices:
        yield from _without_braces(name[: braces.start()] + choice + name[braces.end() :], depth - 1)


def _holds(condition: str, name: str) -> bool:
    """`a-!b,c` holds for a name with the factor `a` but not `b`, or with `c`."""
    factors = name.split("-")
    return any(
        all((wanted.lstrip("!") in factors) != wanted.startswith("!") for wanted in choice.split("-"))
        for choice in _names(condition)
    )


def _script(settings: dict[str, Any]) -> str:
    def lines(*keys: str) -> list[str]:
        return [line for key in keys for line in strings(settings.get(key))]

    variables = [re.sub(r"\s*=\s*", "=", line, count=1) for line in lines("setenv", "set_env")]
    variables += [f"{name}={value}" for name, value in mapping(settings, "set_env").items() if isinstance(value, str)]
    exports = [f"export {entry}" for entry in variables if ASSIGNMENT.match(entry) and not re.search(r"[\s{]", entry)]
    wanted = [line if line.startswith("-") else shlex.quote(line.split(" #")[0]) for line in lines("deps")]
    wanted += [shlex.quote(f".[{extra}]") for extra in lines("extras")]
    wanted += [f"--group {shlex.quote(group)}" for group in lines("dependency_groups")]
    listed = [" ".join(map(_word, words)) for words in items(settings.get("commands")) if isinstance(words, list)]
    # A leading dash tells tox to ignore the command's failure.
    commands = [line for line in lines("commands") if not line.startswith("-")] + listed
    installs = [f"pip install {' '.join(wanted)}"] if wanted and commands else []
    script = "\n".join([*exports, *installs, *commands])
    return PLACEHOLDER.sub(_filled, PLACEHOLDER.sub(_filled, script))  # A default may hold another placeholder.


def _filled(placeholder: re.Match[str]) -> str:
    name, _, rest = placeholder[1].partition(":")
    default = {"posargs": rest, "env": rest.partition(":")[2]}.get(name, "")
    return PLACES.get(name.replace("_", ""), default)


def _word(word: object) -> str:
    """One word of a TOML command. A table there stands for the arguments, and gives their default."""
    if not isinstance(word, str):
        return " ".join(strings(mapping(word).get("default")))
    return word if "{" in word else shlex.quote(word)
