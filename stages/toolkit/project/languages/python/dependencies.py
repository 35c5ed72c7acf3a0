"""The commands that install a Python package's dependencies, and the package itself as editable."""

import re
from collections.abc import Collection
from shlex import join as shell_join

from stages.toolkit.project.languages.ecosystem import Need
from stages.toolkit.project.languages.python import tox_nox
from stages.toolkit.project.languages.python.tools import TOOLS
from stages.toolkit.project.languages.tools import find_tool
from stages.toolkit.project.layout import Layout, mapping, strings
from stages.toolkit.project.shell import ShellCommand, join

FOR_TESTS = ("test", "tests", "testing")
FOR_DEVELOPMENT = ("dev", "develop", "development")
FOR_TYPES = ("typing", "types", "mypy", "typecheck", "type-check")
REQUIREMENTS = re.compile(r"(?:requirements[-_/.](\w+)|(\w+)[-_/]requirements|(tests?)/requirements)\.txt")
REQUIREMENT = re.compile(r"[A-Za-z][\w.-]*(\[[\w, -]+\])?\s*([<>=!~;][^/]*)?")
NOT_FOR_TESTS = re.compile(
    r"(pip|wheel|build|twine|uv|poetry|pdm|hatch|pipenv|tox.*|nox|coveralls|codecov|pre-commit|virtualenv)\b(?!-)"
)
OTHER_PURPOSE = re.compile(r"doc|packag|release|publish")
POETRY = "uv tool run -q poetry --no-interaction"
INSTALL = "uv pip install -q"


def is_installable(layout: Layout, folder: str) -> bool:
    return layout.has(folder, "setup.py") or "build-system" in layout.table(folder, "pyproject.toml")


def install(need: Need) -> list[str]:
    pyproject = need.layout.table(need.folder, "pyproject.toml")
    if need.layout.has(need.folder, "uv.lock") or mapping(pyproject, "tool", "uv", "workspace"):
        return [_with_uv(need), *_each_if_possible(_beside_the_lock(need))]
    if need.layout.has(need.folder, "poetry.lock") or mapping(pyproject, "tool", "poetry"):
        return [*_with_poetry(need), *_each_if_possible(_beside_the_lock(need))]
    return [*_with_pip(need), *_each_if_possible(_named_in_ci(need))]


def _with_uv(need: Need) -> str:
    flags = ["--frozen"] if need.layout.has(need.folder, "uv.lock") and not need.unlocked else []
    flags += [f"--extra={name}" for name in _extras(need)]
    flags += [f"--group={name}" for name in _groups(need)]
    if need.layout.table(need.folder, "pyproject.toml", "tool", "uv", "workspace"):
        flags.append("--all-packages")
    return f'uv sync -q --inexact --python "$VIRTUAL_ENV" {shell_join(flags)}'


def _with_poetry(need: Need) -> list[str]:
    groups = need.layout.table(need.folder, "pyproject.toml", "tool", "poetry", "group")
    asked = [name for value in _asked(need, "--with") for name in value.split(",")]
    flags = [f"--extras={name}" for name in _extras(need)]
    flags += [f"--with={name}" for name in _wanted(need, groups, asked)]
    relock = [f"{POETRY} lock"] if need.unlocked else []
    return [*relock, f"{POETRY} install {shell_join(flags)}"]


def _with_pip(need: Need) -> list[str]:
    """For requirements files, setuptools, Hatch, PDM, Pipenv and any other project that uv can read."""
    layout, folder = need.layout, need.folder
    pyproject = layout.table(folder, "pyproject.toml")
    extras = _extras(need)
    arguments = [f"--group={name}" for name in _groups(need)]
    arguments += [*strings(mapping(pyproject, "tool", "uv").get("dev-dependencies")), *_of_pdm(need), *_of_pipenv(need)]
    if is_installable(layout, folder):
        arguments += ["-e", f".[{','.join(extras)}]" if extras else "."]
    elif "project" in pyproject:
        arguments += ["-r", "pyproject.toml", *(f"--extra={name}" for name in extras)]
    commands = []
    if requirements := [word for name in _requirement_files(need) for word in ("-r", name)]:
        commands.append(f"{INSTALL} {shell_join(requirements)}" + (" || true" if _has_sessions(need) else ""))
    if arguments:
        commands.append(_at_locked_versions(need, f"{INSTALL} {shell_join(arguments)}"))
    if "extras_require" in layout.text(folder, "setup.py"):  # Only running that file tells which extras it has.
        choices = [",".join([*FOR_TESTS, *_asked_extras(need)]), ",".join(_for_development(need))]
        commands.append(f'{INSTALL} -e ".[$(python "$ARCUS_INSIDE/extras.py" {shell_join(choices)})]"')
    elif "project" in pyproject and not is_installable(layout, folder) and _ci_installs_the_package(need):
        commands.append(f"{INSTALL} -e . || true")
    return commands


def _at_locked_versions(need: Need, command: str) -> str:
    """The lock of PDM or Pipenv may be for another Python, or behind the manifest, so it is only preferred."""
    for name in ("pdm.lock", "Pipfile.lock"):
        if need.layout.has(need.folder, name):
            pins = f'python "$ARCUS_INSIDE/locked.py" {name} >"$TMPDIR/pins.txt"'
            return f'{pins} && {command} -c "$TMPDIR/pins.txt" || {command}'
    return command


def _each_if_possible(names: list[str]) -> list[str]:
    """CI may install these for other Python versions or other purposes, so the tests get to show what they miss."""
    words = shell_join(names)
    return [f'{INSTALL} {words} || for name in {words}; do {INSTALL} "$name" || true; done'] if names else []


def _has_sessions(need: Need) -> bool:
    """Whether tox or nox will say exactly what the tests need."""
    return any(map(tox_nox.runs_tests, need.tests))


def _for_development(need: Need) -> tuple[str, ...]:
    return () if _has_sessions(need) and need.layout.has(need.folder, "setup.py") else FOR_DEVELOPMENT


def _wanted(need: Need, offered: Collection[str], asked: list[str]) -> list[str]:
    """Of the extras, groups or requirements files on offer, those that the tests and the type check need."""
    if "*" in asked:
        return list(offered)
    chosen = [name for name in offered if name in (*FOR_TESTS, *asked)]
    if not set(chosen) & {*FOR_TESTS, *FOR_DEVELOPMENT} and not (chosen and _has_sessions(need)):
        chosen += [name for name in offered if name in _for_development(need)]
    type_checkers = [tool for tool in TOOLS if tool.kind == "types"]
    if any(find_tool(type_checkers, command) for command in need.seen):
        chosen += [name for name in offered if name in FOR_TYPES and name not in chosen]
    return chosen


def _extras(need: Need) -> list[str]:
    layout, folder = need.layout, need.folder
    declared = {
        **layout.table(folder, "pyproject.toml", "project", "optional-dependencies"),
        **layout.table(folder, "pyproject.toml", "tool", "poetry", "extras"),
        **layout.table(folder, "setup.cfg", "options.extras_require"),
    }
    return _wanted(need, declared, _asked_extras(need))


def _groups(need: Need) -> list[str]:
    return _wanted(need, need.layout.table(need.folder, "pyproject.toml", "dependency-groups"), _asked_groups(need))


def _of_pdm(need: Need) -> list[str]:
    groups = need.layout.table(need.folder, "pyproject.toml", "tool", "pdm", "dev-dependencies")
    names = _wanted(need, groups, _asked_groups(need)) or [name for name in groups if not OTHER_PURPOSE.search(name)]
    return [entry for name in names for entry in strings(groups[name]) if REQUIREMENT.fullmatch(entry)]


def _of_pipenv(need: Need) -> list[str]:
    pipfile = need.layout.table(need.folder, "Pipfile")
    requirements = []
    for name, entry in {**mapping(pipfile, "packages"), **mapping(pipfile, "dev-packages")}.items():
        settings = entry if isinstance(entry, dict) else {"version": entry}
        if not {"path", "git", "file"} & set(settings):
            extras = ",".join(strings(settings.get("extras")))
            version = str(settings.get("version", "*"))
            marker = f"; {settings['markers']}" if "markers" in settings else ""
            requirements.append(name + (f"[{extras}]" if extras else "") + ("" if version == "*" else version) + marker)
    return list(filter(REQUIREMENT.fullmatch, requirements))


def _asked(need: Need, *options: str) -> list[str]:
    return [value for command in need.seen for value in command.values(*options)]


def _asked_groups(need: Need) -> list[str]:
    words = [word for command in need.seen for word in command.argv]
    values = _asked(need, "--group", "--only-group", "-G", "-dG")
    values += [match[1] for word in words if (match := re.fullmatch(r"-d?G(.+)", word))]
    return [name for value in values for name in value.split(",")]


def _asked_extras(need: Need) -> list[str]:
    words = [word for command in need.seen for word in command.argv]
    bracketed = [name.strip() for word in words if word.startswith(".[") for name in word[2:-1].split(",")]
    groups = (
        _asked_groups(need) if any(command.starts_with("pdm") for command in need.seen) else []
    )  # PDM has one option.
    everything = ["*"] if "--all-extras" in words or ":all" in groups else []
    return [*bracketed, *_asked(need, "--extra", "--extras", "-E"), *groups, *everything]


def _installs(need: Need) -> list[ShellCommand]:
    return [
        each for each in need.seen if each.starts_with("pip", "install") or each.starts_with("uv", "pip", "install")
    ]


def _ci_installs_the_package(need: Need) -> bool:
    return any(word == "." or word.startswith(".[") for command in _installs(need) for word in command.argv)


def _requirement_files(need: Need) -> list[str]:
    paths = [path for path in need.layout.under(need.folder) if path.endswith((".txt", ".in", ".pip"))]
    asked = [path for command in _installs(need) for path in command.values("-r", "--requirement")]
    asked += [word[2:] for command in _installs(need) for word in command.argv if word.startswith("-r")]
    asked = [path for path in (join("", path) for path in asked) if path in paths and not OTHER_PURPOSE.search(path)]
    by_purpose = {match[1] or match[2] or match[3]: path for path in paths if (match := REQUIREMENTS.fullmatch(path))}
    usual = [by_purpose[purpose] for purpose in _wanted(need, by_purpose, [])]
    main = ["requirements.txt"] if "requirements.txt" in paths else []
    return list(dict.fromkeys([*main, *(asked or usual)]))


def _beside_the_lock(need: Need) -> list[str]:
    """What `uv run --with` and a Hatch environment add. CI's other installs are for its own tools."""
    return _named(need, [command for command in _installs(need) if command.via[-1:] in (("uv",), ("hatch",))])


def _named_in_ci(need: Need) -> list[str]:
    return _named(need, _installs(need))


def _named(need: Need, installs: list[ShellCommand]) -> list[str]:
    options = ("-r", "--requirement", "-c", "--constraint", "-e", "--group", "--python", "--only-binary", "--no-binary")
    own = need.layout.table(need.folder, "pyproject.toml", "project").get("name")
    words = [word for each in installs for word in each.without(options=options).argv[each.argv.index("install") + 1 :]]
    names = [word for word in words if REQUIREMENT.fullmatch(word)]
    return list(dict.fromkeys(name for name in names if name != own and not NOT_FOR_TESTS.match(name)))
