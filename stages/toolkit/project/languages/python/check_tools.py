"""Adds the linters and type checkers to a Python package's environment, with their plugins and stubs."""

import re
from collections.abc import Iterator
from shlex import join

from stages.toolkit.project.languages.ecosystem import Need
from stages.toolkit.project.languages.python.tools import TOOLS
from stages.toolkit.project.languages.tools import find_tool
from stages.toolkit.project.layout import mapping, strings
from stages.toolkit.project.shell import ShellCommand

REQUIREMENT = re.compile(r"([A-Za-z][\w.-]*)(\[[\w,-]+\])?\s*([<>=!~;][^/]*)?")
REQUIREMENTS_FILE = re.compile(r"([\w.-]*requirements[\w.-]*|requirements/[\w.-]+)\.txt")
ONLY_FOR_CI = re.compile(r"pip|wheel|setuptools|build|twine|uv|poetry|hatch|pdm|tox.*|nox|pre-commit|virtualenv")
OPTIONS = (
    "-r",
    "--requirement",
    "-c",
    "--constraint",
    "--group",
    "--extra",
    "--python",
    "--only-binary",
    "--no-binary",
)
# What the tests were given stays at its version, whatever a linter's own requirements pin.
ADD = "uv pip install -q --overrides <(uv pip freeze -q --exclude-editable)"


def install_check_tools(need: Need) -> list[str]:
    """No step can fail the set-up. A check whose program is missing is shown as not run."""
    programs = sorted({command.argv[0] for command in need.seen if find_tool(TOOLS, command)})
    if not programs:
        return []
    steps = [step for command in need.for_checks for step in _as_in_ci(need, command)]
    for program in programs:
        ways = [*_from_the_manifests(need, program), f"{ADD} {program}"]
        steps += [f'[ -x "$VIRTUAL_ENV/bin/{program}" ] || {{ {way}; }}' for way in ways]
    return [f"{step} || true" for step in dict.fromkeys(steps)]


def _as_in_ci(need: Need, command: ShellCommand) -> Iterator[str]:
    yield from (_add_group(need, group) for group in command.values("--group", "--only-group"))
    yield from (_add_extra(extra) for extra in command.values("--extra"))
    if not command.starts_with("pip", "install") and not command.starts_with("uv", "pip", "install"):
        return
    paths = [*command.values("-r", "--requirement"), *(word[2:] for word in command.argv if word.startswith("-r"))]
    yield from (
        f"{ADD} {join(['-r', path])}" for path in paths if need.layout.has(need.folder, path.removeprefix("./"))
    )
    words = command.without(options=OPTIONS).argv[command.argv.index("install") + 1 :]
    yield from (_add_extra(extra.strip()) for word in words if word.startswith(".[") for extra in word[2:-1].split(","))
    named = [word for word in words if (name := _name(word)) and not ONLY_FOR_CI.fullmatch(name)]
    if named:
        yield f"{ADD} {join(named)}"


def _from_the_manifests(need: Need, program: str) -> Iterator[str]:
    """Ways to install a group, extra or requirements file that names the program, the smallest first."""
    pyproject = need.layout.table(need.folder, "pyproject.toml")

    def naming_it(*keys: str) -> list[str]:
        lists = {name: strings(value) for name, value in mapping(pyproject, *keys).items()}
        names = [name for name, requirements in lists.items() if program in map(_name, requirements)]
        return sorted(names, key=lambda name: len(lists[name]))

    yield from (_add_group(need, group) for group in naming_it("dependency-groups")[:1])
    yield from (_add_extra(extra) for extra in naming_it("project", "optional-dependencies")[:1])
    paths = filter(REQUIREMENTS_FILE.fullmatch, need.layout.under(need.folder))
    for path in sorted(paths, key=lambda path: "dev" in path):
        yield f"grep -qiE '^{program}([^a-z_-]|$)' {path} && {ADD} -r {path}"


def _add_group(need: Need, group: str) -> str:
    option = join([f"--group={group}"])
    if need.layout.has(need.folder, "uv.lock"):
        return f'uv sync -q --inexact --frozen --no-default-groups --python "$VIRTUAL_ENV" {option}'
    return f"{ADD} {option}"


def _add_extra(extra: str) -> str:
    return f"{ADD} -e {join([f'.[{extra}]'])}"


def _name(requirement: str) -> str:
    match = REQUIREMENT.fullmatch(requirement)
    return match[1].lower() if match else ""
