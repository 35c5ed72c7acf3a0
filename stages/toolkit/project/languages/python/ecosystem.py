"""Python: one virtual environment for each worktree, filled by uv, or by Poetry where the repository uses it."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from shlex import quote

from uv import find_uv_bin

from stages.toolkit.project.languages.ecosystem import Ecosystem, Environment, Need, SetupSteps, outermost
from stages.toolkit.project.languages.python import dependencies, tox_nox
from stages.toolkit.project.languages.python.check_tools import install_check_tools
from stages.toolkit.project.languages.python.listener import SETTINGS_FILE, SHIMS
from stages.toolkit.project.languages.python.pyproject import installed_part
from stages.toolkit.project.languages.python.tasks import usual_task
from stages.toolkit.project.layout import ASIDE, Layout, mapping
from stages.toolkit.project.runners.runner import REPORTERS
from stages.toolkit.project.shell import ShellCommand, join, split
from stages.toolkit.sandbox.worktree import Worktree

INSIDE = Path(__file__).resolve().parent / "inside"
MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini", "Pipfile")
TEST_SCRIPTS = ("runtests.py", "run_tests.py", "tests/runtests.py")
TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$|(^|/)tests?/.*\.py$")
LOOSE_TEST = re.compile(r"(tests?/)?test_[^/]*\.py")
COMPILED = (".c", ".cc", ".cpp", ".h", ".hpp", ".pyx", ".pxd", ".rs")
ATTACH_REPORTERS = 'python "$ARCUS_INSIDE/attach.py" "$ARCUS_REPORTERS" "$ARCUS_PYTHON_REPORTER" "$ARCUS_TOOLS" .'
WRITE_SHIMS = f'python "$ARCUS_INSIDE/offline.py" --write "$ARCUS_TOOLS/{SHIMS}/bin"'


def folders(layout: Layout) -> list[str]:
    found = layout.folders_with(*MARKERS)
    # The root of a monorepo often has a pyproject.toml with nothing but its linters' settings.
    inner = [folder for folder in found if folder]
    roots = outermost(found if _declares_dependencies(layout, "") or not inner else inner)
    has_loose_tests = any(LOOSE_TEST.fullmatch(path) for path in layout.oids if path.endswith(".py"))
    return ["", *roots] if has_loose_tests and "" not in roots else roots


def _declares_dependencies(layout: Layout, folder: str) -> bool:
    pyproject = layout.table(folder, "pyproject.toml")
    keys = {*pyproject, *mapping(pyproject, "tool")}
    has_tables = bool(keys & {"project", "build-system", "poetry", "uv"})
    return has_tables or layout.has(folder, "setup.py", "requirements.txt", "Pipfile")


def compiled_sources(layout: Layout, folder: str) -> list[str]:
    if not dependencies.is_installable(layout, folder):
        return []
    return [join(folder, path) for path in layout.under(folder) if path.endswith(COMPILED) and not ASIDE.search(path)]


def _usual_test_command(layout: Layout, folder: str) -> str:
    if named := tox_nox.usual_session(layout, folder) or usual_task(layout, folder):
        return named
    if script := next((name for name in TEST_SCRIPTS if layout.has(folder, name)), None):
        return f"python {script}"
    settings = "".join(layout.text(folder, name) for name in ("pyproject.toml", "setup.cfg", "tox.ini"))
    uses_pytest = "pytest" in settings or layout.has(folder, "pytest.ini", "conftest.py", "tests/conftest.py")
    return "python manage.py test" if layout.has(folder, "manage.py") and not uses_pytest else "pytest"


def usual_commands(layout: Layout, folder: str) -> list[ShellCommand]:
    """What the package's own files suggest, for when neither the configuration nor CI names a command."""
    tools = layout.table(folder, "pyproject.toml", "tool")
    formats_with_ruff = bool(mapping(tools, "ruff", "format"))
    applies = {
        _usual_test_command(layout, folder): _may_have_tests(layout, folder),
        "mypy": bool({"files", "packages"} & set(mapping(tools, "mypy"))),
        "ruff check .": bool(mapping(tools, "ruff")) or layout.has(folder, "ruff.toml", ".ruff.toml"),
        "ruff format .": formats_with_ruff,
        "black .": bool(mapping(tools, "black")) and not formats_with_ruff,
    }
    marker = next((join(folder, name) for name in MARKERS if layout.has(folder, name)), "its Python files")
    return split("\n".join(script for script in applies if applies[script]), folder, marker)


def _may_have_tests(layout: Layout, folder: str) -> bool:
    """True if it has some, or if it is a repository of nothing but Python that could be given its first."""
    paths = [path for path in layout.under(folder) if path.endswith(".py")]
    if any(map(TEST_FILE.search, paths)):
        return True
    is_only_python = not layout.has(folder, "package.json", "go.mod", "Cargo.toml")
    return not folder and is_only_python and not all(map(ASIDE.search, paths))


def setup_steps(need: Need) -> SetupSteps:
    names_unittest = any("unittest" in command.argv for command in need.seen)
    uses_pytest = not names_unittest or any("pytest" in command.script for command in need.seen)
    tools = [*tox_nox.setup_steps(need), "uv pip install -q coverage" + (" pytest" if uses_pytest else "")]
    if any(command.starts_with("just") for command in need.tests):
        tools.append("command -v just >/dev/null || uv pip install -q rust-just || true")
    # Later the environment is read-only, so the modules that the tests import are compiled now.
    warm_up = ["python -c 'import coverage'"]
    if uses_pytest:
        warm_up.append("python -m pytest --collect-only -q")
    return SetupSteps(
        toolchain=['ln -sf "$ARCUS_UV" "$ARCUS_TOOLS/bin/uv"', f'[ -d "$VIRTUAL_ENV" ] || {_create_environment(need)}'],
        dependencies=dependencies.install(need),
        tools=[*tools, *install_check_tools(need), ATTACH_REPORTERS, WRITE_SHIMS],
        warm_up=warm_up,
    )


def _create_environment(need: Need) -> str:
    """A command that tries each Python in turn, since uv may be able neither to find nor to fetch one."""
    required = str(need.layout.table(need.folder, "pyproject.toml", "project").get("requires-python", "3"))
    ways = ['uv venv -q "$VIRTUAL_ENV"', f'uv venv -q --python {quote(required)} "$VIRTUAL_ENV"']
    if not need.layout.has(need.folder, ".python-version"):  # The first of those follows this file.
        ways = [*_with_python_of_ci(need.versions.get("python", ())), *ways]
    return " || ".join(ways)


def _with_python_of_ci(versions: Sequence[str]) -> list[str]:
    """Ways to make the environment, best first: with a version that the machine has, or else by fetching the newest."""
    own = "{}.{}".format(*sys.version_info)
    preferred = sorted(versions, key=lambda version: version != own)
    options = [f"--no-python-downloads --python {version}" for version in preferred]
    options += [f"--python {version}" for version in versions[:1]]
    return [f'uv venv -q {option} "$VIRTUAL_ENV" 2>/dev/null' for option in options]


def environment(worktree: Worktree, layout: Layout, packages: list[str]) -> Environment:
    venv = worktree.slot.tools / "python"
    uv = Path(find_uv_bin()).resolve()
    variables = {
        "VIRTUAL_ENV": str(venv),
        "UV_PROJECT_ENVIRONMENT": str(venv),
        "UV_NO_SYNC": "1",
        "PYTHONHASHSEED": "0",
        # A compiled file is trusted by size and whole seconds, so a quick edit could go unseen.
        "PYTHONDONTWRITEBYTECODE": "1",
        "MYPY_CACHE_DIR": str(worktree.build / "mypy"),
        "RUFF_NO_CACHE": "true",
    }
    # A package that is not installed is found through its src/ folder, unless that is itself a package.
    sources = [join(folder, "src") for folder in packages if not dependencies.is_installable(layout, folder)]
    sources = [source for source in sources if source in layout.folders and not layout.has(source, "__init__.py")]
    if sources:
        variables["PYTHONPATH"] = os.pathsep.join(str(worktree.path / source) for source in sources)
    during_setup = {
        "ARCUS_UV": str(uv),
        "ARCUS_INSIDE": str(INSIDE),
        "ARCUS_REPORTERS": str(REPORTERS),
        "ARCUS_PYTHON_REPORTER": str(worktree.slot.scratch / SETTINGS_FILE),
        "UV_NO_SYNC": "0",
        "UV_CACHE_DIR": str(worktree.downloads / "uv"),
        "UV_PYTHON_INSTALL_DIR": str(worktree.downloads / "python"),
        "UV_LINK_MODE": "copy",
        "PIP_CACHE_DIR": str(worktree.downloads / "pip"),
        "POETRY_CACHE_DIR": str(worktree.downloads / "poetry"),
        "POETRY_KEYRING_ENABLED": "false",
        "PYTHONDONTWRITEBYTECODE": "",
    }
    programs = [worktree.slot.tools / SHIMS / "bin", worktree.path / ".venv/bin", venv / "bin"]
    return Environment(variables, programs, during_setup, [uv, INSIDE])


PROBE = "uv pip install --no-cache --target probe iniconfig"
ECOSYSTEM = Ecosystem(
    name="python",
    folders=folders,
    usual_commands=usual_commands,
    setup_steps=setup_steps,
    environment=environment,
    registry_probe=PROBE,
    wrong_version=r"No interpreter found|python-build-standalone|current Python version .* does not satisfy",
    baked_in=compiled_sources,
    installed_part=installed_part,
    is_build_output=None,
)
