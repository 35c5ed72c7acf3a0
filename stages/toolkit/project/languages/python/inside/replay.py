"""Installs what a tox environment or nox session would, and leaves a program that runs its tests with no network.

The program has the tool's name and answers to the arguments that were asked about. Run directly, this takes the
tool's command, and answers for it with pytest.
"""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

WRAPPER = re.compile(
    r"(uv|poetry|pdm|pipenv) run( --(with|group|extra|python) \S+| --\S+)* "
    r"|python( -\w+)* -I?m (?=(coverage|pip)\b)"
)
COVERAGE = re.compile(r"^coverage run( --(source|rcfile|include|omit|context|data-file) \S+| -(?!m )\S+)* ")
INSTALL = re.compile(r"(uv )?pip install ")
RUNS_TESTS = re.compile(r"\b(pytest|unittest|nose2|test|tests|run_?tests?|trial|stestr|testrunner|green)\b")
NOT_FOR_TESTS = re.compile(
    r"(python -I?m )?(coverage|codecov|coveralls|diff-cover|pip|uv|poetry|pdm|pipenv|mypy|pyright|ty|ruff|flake8|black"
    r"|isort|pylint|pycodestyle|pydocstyle|bandit|pre-commit|sphinx|twine|build|check-manifest|echo)\b"
)
# Arcus or the sandbox decides these.
RESERVED = re.compile(r"(PIP|UV|TOX|NOX|COVERAGE|VIRTUALENV)_|(VIRTUAL_ENV|PATH|HOME|TMPDIR|PYTHONHASHSEED)$")
TAKES_A_VALUE = ("-r", "-c", "-e", "--requirement", "--constraint", "--editable", "--group")
# The words of an answer name the environment and a temporary folder by these.
PLACES = {"@VENV@": "$VIRTUAL_ENV", "@TMP@": "$TOOL_TMP"}


@dataclass
class ToolStep:
    words: list[str]
    env: dict[str, str] = field(default_factory=dict)
    folder: str = "."

    @property
    def line(self) -> str:
        """The command without the wrappers that only choose an environment or measure coverage."""
        program = re.sub(r"^@VENV@/bin/", "", self.words[0])
        program = re.sub(r"^python[\d.]*$", "python", program)
        line = shlex.join([program, *self.words[1:]])
        while wrapper := WRAPPER.match(line):
            line = line[wrapper.end() :]
        line = COVERAGE.sub("python ", line)
        # setuptools has dropped its `test` command, and nose does not start on a current Python.
        line = re.sub(r"^(python setup\.py( -q)? test|nosetests)\b.*", "pytest", line)
        return re.sub(r"^(py\.?test(?= |$)|-m pytest)", "python -m pytest", line)

    @property
    def runs_tests(self) -> bool:
        return bool(RUNS_TESTS.search(self.line)) and not NOT_FOR_TESTS.match(self.line)


@dataclass
class ToolAnswer:
    """What the tool would do."""

    requirements: list[list[str]] = field(default_factory=list)  # Each is the arguments that install one thing.
    extras: list[str] = field(default_factory=list)
    steps: list[ToolStep] = field(default_factory=list)

    def add_install(self, words: list[str]) -> None:
        pairs = zip(["", *words], words)  # noqa: B905
        for before, word in pairs:
            own = re.fullmatch(r"(?:-e ?)?(?:\./?|.*\.whl|.*\.tar\.gz)(?:\[(.*)\])?", word)
            if own and "://" not in word:
                self.extras += re.findall(r"[\w.-]+", own[1] or "")
            elif before in TAKES_A_VALUE:
                self.requirements.append([before, word])
            elif re.match(r"-[rc].|--group=|[^-]", word):
                self.requirements.append([word])

    def add_step(self, step: ToolStep) -> None:
        line = step.line
        if install := INSTALL.match(line):
            self.add_install(shlex.split(line[install.end() :]))
            return
        if step.words[0].endswith("uv"):
            typed = " ".join(step.words)
            self.extras += re.findall(r"--extra[= ](\S+)", typed)
            self.requirements += [["--group", name] for name in re.findall(r"--(?:only-)?group[= ](\S+)", typed)]
        if step.words[0] == "pdm":  # One option names its groups and its extras.
            for name in re.findall(
                r"[\w-]+", " ".join(re.findall(r"(?:-d?G|--group)[= ]?(\S+)", " ".join(step.words)))
            ):
                self.extras.append(name)
                self.requirements.append(["--group", name])
        if not NOT_FOR_TESTS.match(line):
            self.steps.append(step)

    @property
    def runs_tests(self) -> bool:
        return any(step.runs_tests for step in self.steps)


def apply(answer: ToolAnswer, command: str) -> None:
    """Install what the answer needs, and stand in for `command` if there is one."""
    _install(answer)
    if not command:
        return
    tool, _, arguments = command.partition(" ")
    program = Path(os.environ["ARCUS_TOOLS"], "shims", "bin", tool)
    program.parent.mkdir(parents=True, exist_ok=True)
    otherwise = f'echo "Only \\`{tool}\\` as in the test command works here, with no network." >&2\nexit 127\n'
    earlier = program.read_text().partition("\n")[2] if program.exists() else otherwise
    asked = shlex.quote(f"{Path.cwd()} {' '.join(shlex.split(arguments))}")
    program.write_text(f'#!/bin/sh\nif [ "$(pwd -P) $*" = {asked} ]; then\n{script(answer)}\nfi\n{earlier}')
    program.chmod(0o755)


def script(answer: ToolAnswer) -> str:
    """The steps up to the last that runs tests. Each runs whatever became of the one before."""
    last = max(number for number, step in enumerate(answer.steps) if step.runs_tests)
    # The steps may empty their temporary folder, as `pytest --basetemp` does, so it holds nothing else.
    lines = ["status=0", "TOOL_TMP=$(mktemp -d)"]
    for step in answer.steps[: last + 1]:
        parts = [f"cd {shlex.quote(step.folder)}"]
        for name, value in step.env.items():
            if name == "PYTHONPATH":
                parts.append(f'export PYTHONPATH={_quote(value)}"${{PYTHONPATH:+:$PYTHONPATH}}"')
            elif name.isidentifier() and not RESERVED.match(name):  # A value under [env] wins.
                parts.append(f'{{ [ -n "${{{name}+set}}" ] || export {name}={_quote(value)}; }}')
        parts.append(" ".join(map(_quote, shlex.split(step.line))))
        lines.append(f"({' && '.join(parts)})" + (" || status=$?" if step.runs_tests else ""))
    return "\n".join([*lines, "exit $status"])


def _quote(word: str) -> str:
    if not any(place in word for place in PLACES):
        return shlex.quote(word)
    quoted = "'" + word.replace("'", "'\\''") + "'"
    for place, variable in PLACES.items():
        quoted = quoted.replace(place, f"'\"{variable}\"'")
    return quoted


def _install(answer: ToolAnswer) -> None:
    """What cannot be installed is left out, and the tests show whether they needed it."""

    def install(*words: str) -> bool:
        python = Path(os.environ["ARCUS_TOOLS"], "python", "bin", "python")
        return subprocess.call(["uv", "pip", "install", "-q", "--python", str(python), *words]) == 0

    if answer.requirements and not install(*(word for words in answer.requirements for word in words)):
        for words in answer.requirements:
            install(*words)
    manifest = Path("pyproject.toml")
    tables = re.findall(rb"(?m)^\[(build-system|project)\]", manifest.read_bytes()) if manifest.exists() else []
    if not (tables or Path("setup.py").exists()):
        return
    if not install("-e", f".[{','.join(answer.extras)}]" if answer.extras else ".") and tables:
        install("-r", "pyproject.toml", *(f"--extra={name}" for name in answer.extras))


def read_blob(oid: str) -> bytes:
    return subprocess.check_output(["git", "cat-file", "blob", oid])


def main(command: str) -> None:
    apply(ToolAnswer(steps=[ToolStep(["pytest"])]), command)


if __name__ == "__main__":
    main(*sys.argv[1:])
