"""The commands that install a Python package's dependencies, and the package itself as editable."""

import re
from collections.abc import Collection
from shlex import join as shell_join

from stages.toolkit.project.languages.ecosystem import Need
from stages.toolkit.project.languages.python.tools import TOOLS
from stages.toolkit.project.languages.tools import find_tool
from stages.toolkit.project.layout import Layout, mapping, strings
from stages.toolkit.project.shell import ShellCommand, join

FOR_TESTS = ("test", "tests", "testing")
FOR_TYPES = ("typing", "types", "mypy", "typecheck", "type-check")
REQUIREMENTS = re.compile(r"(?:requirements[-_/](\w+)|(\w+)[-_/]requirements)\.txt")
NOT_FOR_TESTS = re.compile(
    r"(pip|wheel|build|twine|uv|poetry|tox.*|nox|coveralls|codecov|pre-commit|virtualenv)\b(?!-)"
)
OTHER_PURPOSE = re.compile(r"doc|packag|release|publish")
POETRY = "uv tool run -q poetry --no-interaction"


def is_installable(layout: Layout, folder: str) -> bool:
    return layout.has(folder, "setup.py") or "build-system" in layout.table(folder, "pyproject.toml")


def install(need: Need) -> list[str]:
    layout, folder = need.layout, need.folder
    pyproject = layout.table(folder, "pyproject.toml")
    extras = _wanted(need, _extras(layout, folder), _asked_extras(need))
    groups = _wanted(need, mapping(pyproject, "dependency-groups"), _asked(need, "--group"))
    extra_flags = [f"--extra={name}" for name in extras]
    group_flags = [f"--group={name}" for name in groups]
    is_workspace = bool(mapping(pyproject, "tool", "uv", "workspace"))
    if layout.has(folder, "uv.lock") or is_workspace:
        frozen = ["--frozen"] if layout.has(folder, "uv.lock") and not need.unlocked else []
        flags = shell_join([*frozen, *extra_flags, *group_flags, *(["--all-packages"] if is_workspace else [])])
        return [f'uv sync -q --inexact --python "$VIRTUAL_ENV" {flags}']
    if layout.has(folder, "poetry.lock") or mapping(pyproject, "tool", "poetry"):
        optional = [f"--with={name}" for name in _wanted(need, mapping(pyproject, "tool", "poetry", "group"), [])]
        flags = shell_join([*(f"--extras={name}" for name in extras), *optional])
        return [*([f"{POETRY} lock"] if need.unlocked else []), f"{POETRY} install {flags}"]

    arguments = [*group_flags, *strings(mapping(pyproject, "tool", "uv").get("dev-dependencies"))]
    if is_installable(layout, folder):
        arguments += ["-e", f".[{','.join(extras)}]" if extras else "."]
    elif "project" in pyproject:
        arguments += ["-r", "pyproject.toml", *extra_flags]
    requirements = [word for name in _requirement_files(need) for word in ("-r", name)]
    commands = [f"uv pip install -q {shell_join(words)}" for words in (requirements, arguments) if words]
    # CI may install these for other Python versions or other purposes, so the tests get to show what they miss.
    return commands + [f"uv pip install -q {shell_join(names)} || true" for names in [_named_in_ci(need)] if names]


def _wanted(need: Need, offered: Collection[str], asked: list[str]) -> list[str]:
    """Of the extras, groups or requirement files on offer, those that the tests and the type check need."""
    if "*" in asked:
        return list(offered)
    chosen = [name for name in offered if name in (*FOR_TESTS, *asked)] or [name for name in offered if name == "dev"]
    type_checkers = [tool for tool in TOOLS if tool.kind == "types"]
    checks_types = any(find_tool(type_checkers, command) for command in need.seen)
    return chosen + [name for name in offered if checks_types and name in FOR_TYPES and name not in chosen]


def _extras(layout: Layout, folder: str) -> list[str]:
    declared = [
        *layout.table(folder, "pyproject.toml", "project", "optional-dependencies"),
        *layout.table(folder, "pyproject.toml", "tool", "poetry", "extras"),
        *layout.table(folder, "setup.cfg", "options.extras_require"),
    ]
    in_setup_py = re.findall(
        r"""["']([\w-]+)["']\s*:""", layout.text(folder, "setup.py").partition("extras_require")[2]
    )
    return list(dict.fromkeys(declared + in_setup_py))


def _asked(need: Need, *options: str) -> list[str]:
    return [value for command in need.seen for value in command.values(*options)]


def _asked_extras(need: Need) -> list[str]:
    words = [word for command in need.seen for word in command.argv]
    bracketed = [name.strip() for word in words if word.startswith(".[") for name in word[2:-1].split(",")]
    return [*bracketed, *_asked(need, "--extra", "--extras", "-E"), *(["*"] if "--all-extras" in words else [])]


def _installs(need: Need) -> list[ShellCommand]:
    return [c for c in need.seen if c.starts_with("pip", "install") or c.starts_with("uv", "pip", "install")]


def _requirement_files(need: Need) -> list[str]:
    paths = need.layout.under(need.folder)
    by_purpose = {
        match[1] or match[2]: path
        for path in paths
        if path.endswith(".txt") and (match := REQUIREMENTS.fullmatch(path))
    }
    asked = [path for command in _installs(need) for path in command.values("-r", "--requirement")]
    asked += [word[2:] for command in _installs(need) for word in command.argv if word.startswith("-r")]
    asked = [path for path in (join("", path) for path in asked) if path in paths and not OTHER_PURPOSE.search(path)]
    usual = [by_purpose[purpose] for purpose in _wanted(need, by_purpose, [])]
    return list(dict.fromkeys([*(["requirements.txt"] if "requirements.txt" in paths else []), *(asked or usual)]))


def _named_in_ci(need: Need) -> list[str]:
    options = ("-r", "--requirement", "-c", "--constraint", "-e", "--group", "--python", "--only-binary", "--no-binary")
    own = need.layout.table(need.folder, "pyproject.toml", "project").get("name")
    words = [
        word
        for command in _installs(need)
        for word in command.without(options=options).argv[command.argv.index("install") + 1 :]
    ]
    names = [word for word in words if re.fullmatch(r"[A-Za-z][\w.-]*(\[[\w,-]+\])?\s*([<>=!~;][^/]*)?", word)]
    return list(dict.fromkeys(name for name in names if name != own and not NOT_FOR_TESTS.match(name)))
