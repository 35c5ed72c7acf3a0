"""The commands behind a named task of Hatch, PDM, Pipenv or Poe, with what Hatch installs as a `pip install`."""

import re
import shlex
from dataclasses import replace
from typing import Any

from stages.toolkit.project.layout import Layout, items, mapping, strings
from stages.toolkit.project.shell import ShellCommand, split

TASK_RUNNERS = ("hatch", "pdm", "pipenv", "poe")
PLACEHOLDER = re.compile(r"(?<!\$)\{([^{}]*)\}")
MAX_TEMPLATES = 8


def task_commands(layout: Layout, command: ShellCommand) -> list[ShellCommand] | None:
    tool = command.argv[0]
    if tool not in TASK_RUNNERS:
        return None
    lines = _hatch(layout, command) if tool == "hatch" else _named_task(layout, command)
    if lines is None:
        return None
    script = "\n".join(lines)
    script = PLACEHOLDER.sub(_default, PLACEHOLDER.sub(_default, script))  # A default may hold another.
    return [replace(found, via=(tool,)) for found in split(script, command.folder, command.source)]


def usual_task(layout: Layout, folder: str) -> str | None:
    """The command that runs the task named for the tests, if the package has one."""
    environments = _hatch_environments(layout, folder)
    offers = {
        "hatch run test": "test" in mapping(environments, "default", "scripts"),
        "hatch run test:test": "test" in mapping(environments, "test", "scripts"),
        "hatch run test:run": "run" in mapping(environments, "test", "scripts"),
        "hatch test": "hatch-test" in environments,
        **{f"{tool} run test": "test" in _tasks(layout, folder, tool) for tool in ("pdm", "pipenv")},
        "poe test": "test" in _tasks(layout, folder, "poe"),
    }
    return next((command for command, exists in offers.items() if exists), None)


def _default(placeholder: re.Match[str]) -> str:
    """The value of `{args:tests}`, `{env:NAME:value}` and the like when nothing is passed."""
    name, _, rest = placeholder[1].partition(":")
    return {"args": rest, "env": rest.partition(":")[2], "root": "."}.get(name, "")


def _tasks(layout: Layout, folder: str, tool: str) -> dict[str, Any]:
    if tool == "pipenv":
        return layout.table(folder, "Pipfile", "scripts")
    return layout.table(folder, "pyproject.toml", "tool", tool, "tasks" if tool == "poe" else "scripts")


def _named_task(layout: Layout, command: ShellCommand) -> list[str] | None:
    tool, words = command.argv[0], list(command.words[1:])
    is_run = words[:1] == ["run"] and tool != "poe"
    words = words[1:] if is_run else words
    while words and words[0].startswith("-"):
        del words[0]
    tasks = _tasks(layout, command.folder, tool)
    if not words or words[0] not in tasks:
        return [" ".join(words)] if is_run else None
    task = tasks[words[0]]
    settings = task if isinstance(task, dict) else {"sequence" if isinstance(task, list) else "cmd": task}
    lines = _exports({**mapping(tasks, "_", "env"), **mapping(settings, "env")})
    for step in items(settings.get("composite") or settings.get("sequence")):
        text = _text(step.get("cmd") or step.get("ref") if isinstance(step, dict) else step)
        lines.append(f"{tool} {text}" if text.partition(" ")[0] in tasks else text)
    if text := _text(settings.get("cmd") or settings.get("shell")):
        lines.append(" ".join([text.strip(), *words[1:]]))
    return lines


def _hatch(layout: Layout, command: ShellCommand) -> list[str] | None:
    named = "".join(command.values("-e", "--env")[:1])
    words = [word for word in command.without(options=("-e", "--env")).words[1:] if word != "env"]
    if words[:1] == ["test"]:
        environment = _hatch_environment(layout, command.folder, "hatch-test")
        arguments = strings(environment.get("default-args", ["tests"]))
        plugins = "pip install pytest-mock pytest-rerunfailures pytest-xdist"  # Hatch brings these itself.
        own = [] if "dependencies" in environment else [plugins]
        return [*_hatch_preparation(environment), *own, shlex.join(["pytest", *arguments])]
    if words[:1] != ["run"]:
        return None
    del words[0]
    while words and words[0].startswith(("+", "-")):  # These choose rows of a matrix.
        del words[0]
    if not words:
        return None
    prefix, _, script = words[0].strip("\"'").rpartition(":")
    name = (prefix or named or "default").partition(".")[0]
    environment = _hatch_environment(layout, command.folder, name)
    scripts = mapping(environment, "scripts")
    lines = []
    for line in strings(scripts.get(script)):
        line = line.removeprefix("- ")
        if words[1:]:
            line = re.sub(r"\{args(:[^{}]*)?\}", lambda _: " ".join(words[1:]), line)
        first = line.partition(" ")[0]
        lines.append(f"hatch run {name}:{line}" if first in scripts and first != script else line)
    return [*_hatch_preparation(environment), *(lines or [" ".join([script, *words[1:]])])]


def _hatch_environments(layout: Layout, folder: str) -> dict[str, Any]:
    return layout.table(folder, "hatch.toml", "envs") or layout.table(folder, "pyproject.toml", "tool", "hatch", "envs")


def _hatch_environment(layout: Layout, folder: str, name: str) -> dict[str, Any]:
    """An environment's settings, with those that it inherits."""
    environments = _hatch_environments(layout, folder)
    merged: dict[str, Any] = {}
    for _ in range(MAX_TEMPLATES):
        own = mapping(environments, name)
        merged = {**own, **merged, "scripts": {**mapping(own, "scripts"), **mapping(merged, "scripts")}}
        template = str(own.get("template", name if own.get("detached") or name == "hatch-test" else "default"))
        if template == name:
            break
        name = template
    return merged


def _hatch_preparation(environment: dict[str, Any]) -> list[str]:
    wanted = [*strings(environment.get("dependencies")), *strings(environment.get("extra-dependencies"))]
    wanted += [f".[{feature}]" for feature in strings(environment.get("features"))]
    wanted += [f"--group={group}" for group in strings(environment.get("dependency-groups"))]
    return [shlex.join(["pip", "install", ".", *wanted]), *_exports(mapping(environment, "env-vars"))]


def _exports(variables: dict[str, Any]) -> list[str]:
    literal = {name: value for name, value in variables.items() if isinstance(value, str) and "$" not in value}
    return [f"export {name}={shlex.quote(value)}" for name, value in literal.items() if name.isidentifier()]


def _text(value: object) -> str:
    """A command that is written as a string or as a list of words."""
    return (
        value
        if isinstance(value, str)
        else " ".join(word if "{" in word else shlex.quote(word) for word in strings(value))
    )
