"""Which checks a repository has, and which of them its CI enforces."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stages.toolkit.config.schema import RepoConfig
from stages.toolkit.project.checks.hooks import HOOKS_FILE, read_hooks
from stages.toolkit.project.commands import find_commands
from stages.toolkit.project.layout import Layout

PYTHON = {"pyproject.toml": '[project]\nname = "shop"\n', "tests/test_a.py": ""}
HOOKS = """
repos:
  - repo: https://github.com/PyCQA/flake8.git
    rev: 0a1b2c3  # frozen: 7.1.0
    hooks: [{id: flake8, additional_dependencies: [flake8-bugbear]}]
  - repo: https://github.com/pre-commit/mirrors-mypy
    rev: v1.2.0
    hooks: [{id: mypy, stages: [manual]}]
"""
TOX = """
[tox]
env_list = 3.1{0-2}-{tests,mypy}, docs
[shared]
paths = shop
[testenv]
deps = mypy: types-six
commands =
    tests: pytest
    mypy-!3.10: mypy typing_tests
[testenv:docs]
deps = sphinx
commands = sphinx-build docs out
[testenv:typing-{mypy,ty}]
commands =
    mypy: mypy {posargs:shop}
    ty: ty check {[shared]paths}
[testenv:lint]
labels = style
commands = flake8 shop
"""
NOX = """
PATHS = ["shop", "tests"]
nox.options.sessions = ["lint"]
@nox.session
def lint(session):
    session.run("flake8", *PATHS, *session.posargs)
    session.run("pylint", computed())
@nox.session(name="type-check")
def types(session):
    session.run("mypy", *(session.posargs or ["shop"]))
"""
FLAKE8, MYPY = "arcus-hook flake8", "arcus-hook mypy"


def layout_of(files):
    return Layout(dict.fromkeys(files, "0"), files)


def ci(*steps, on="pull_request", **job):
    steps = [{"run": step} if isinstance(step, str) else step for step in steps]
    return {".github/workflows/ci.yml": json.dumps({"on": on, "jobs": {"lint": {"steps": steps, **job}}})}


def found(files, **commands):
    """Whether each check is enforced, by its command."""
    checks = find_commands(layout_of(PYTHON | files), RepoConfig(commands=commands)).checks
    return {check.command.from_root: check.enforced for check in checks}


@pytest.mark.parametrize(
    "files, expected",
    [
        (
            ci("ruff check .\npylint shop", "mypy", "pyright"),
            dict.fromkeys(["ruff check .", "pylint shop", "mypy", "pyright"], True),
        ),
        (ci("flake8 || true"), {"flake8": False}),
        (ci({"run": "flake8", "continue-on-error": "true"}), {"flake8": False}),
        (ci("flake8", **{"if": "startsWith(github.ref, 'refs/tags')"}), {}),
        (ci("flake8", on={"push": {"tags": ["v*"]}}), {}),
        (ci({"uses": "astral-sh/ruff-action@v3", "with": {"src": "shop"}}), {"ruff check shop": True}),
        (ci("make lint") | {"Makefile": "lint:\n\tflake8 shop\n"}, {"flake8 shop": True}),
        (
            ci("tox -e ${{ matrix.env }}", strategy={"matrix": {"env": ["py", "types"]}})
            | {"tox.ini": "[testenv]\ncommands = pytest\n[testenv:types]\ncommands = mypy shop\n"},
            {"mypy shop": True},
        ),
        (ci("python -m pyright shop\nuvx ruff@0.4 check"), {"pyright shop": True, "ruff check": True}),
        (ci("tox") | {"tox.ini": TOX}, {"mypy typing_tests": True}),
        (ci("tox run -f typing") | {"tox.ini": TOX}, {"mypy shop": True, "ty check shop": True}),
        (ci("tox -m style") | {"tox.ini": TOX}, {"flake8 shop": True, "mypy typing_tests": False}),
        (ci("nox") | {"noxfile.py": NOX}, {"flake8 shop tests": True}),
        (ci("nox -s type-check") | {"noxfile.py": NOX}, {"mypy shop": True}),
        ({"ruff.toml": ""}, {"ruff check .": False}),
    ],
)
def test_checks_in_ci(files, expected):
    assert found(files) == expected


@pytest.mark.parametrize(
    "files, expected",
    [
        ({}, {FLAKE8: True}),
        ({HOOKS_FILE: HOOKS + "ci: {skip: [flake8]}"}, {FLAKE8: False}),
        ({HOOKS_FILE: HOOKS + "ci: {skip: [flake8]}"} | ci({"uses": "pre-commit/action@v3"}), {FLAKE8: True}),
        (ci("pre-commit run -a --hook-stage manual"), {FLAKE8: True, MYPY: True}),
        (ci("python -m pre_commit run --hook-stage=manual mypy"), {FLAKE8: False, MYPY: True}),
        (ci("SKIP=flake8 uvx pre-commit run --all-files"), {FLAKE8: False}),
    ],
)
def test_hooks_that_ci_runs(files, expected):
    assert found({HOOKS_FILE: HOOKS} | files) == expected


@pytest.mark.parametrize(
    "script, expected",
    [
        ("", {}),
        ("flake8 shop", {"flake8 shop": True}),
        ("semgrep --sarif", {"semgrep --sarif": False}),
        ("tox -e lint", {"flake8 shop": True}),
        ("pre-commit run --all-files", {FLAKE8: True}),
        (f"{FLAKE8} && pylint shop", {FLAKE8: True, "pylint shop": False}),
    ],
)
def test_a_configured_linter_replaces_the_hooks(script, expected):
    files = {HOOKS_FILE: HOOKS, "tox.ini": "[testenv:lint]\ndeps = flake8\ncommands = flake8 shop"}
    assert found(files, lint=script) == expected


def test_a_well_known_hook_comes_from_its_package_at_the_pinned_version():
    packages = [hook.sources[0].packages for hook in read_hooks(layout_of({HOOKS_FILE: HOOKS}))]
    assert packages == [("flake8==7.1.0", "flake8-bugbear"), ("mypy==1.2.0",)]


def test_local_hooks_lose_their_launcher_and_never_run_the_tests():
    hooks = [{"id": "a", "entry": entry, "language": "system"} for entry in ("uv run mypy", "pytest", "./x 'a b'")]
    layout = layout_of({HOOKS_FILE: json.dumps({"repos": [{"repo": "local", "hooks": hooks}]})})
    assert [(hook.name, hook.entry) for hook in read_hooks(layout)] == [("a", "mypy"), ("a.2", "./x 'a b'")]


def test_only_what_a_checks_own_environment_installs_is_installed_for_it():
    commands = find_commands(layout_of(PYTHON | ci("tox") | {"tox.ini": TOX}), RepoConfig())
    assert [command.script for command in commands.for_checks] == ["pip install types-six"]


PIECES = st.sampled_from([*"{},-!:[]='\n ", "a", "1", "mypy", "{[testenv]commands}", "(", ")", "*"])
TEXTS = st.lists(PIECES, max_size=10).map("".join)


@settings(derandomize=True, max_examples=100)
@given(TEXTS, TEXTS)
def test_odd_tox_and_nox_files_hide_no_other_check(one, other):
    files = {
        "tox.ini": f"[tox]\nenvlist = {one}\n[testenv]\ncommands = {other}\n[testenv:{one}]\n",
        "noxfile.py": f"@nox.session\ndef a(s):\n    s.run({other})\n",
    }
    assert found(ci("tox; tox -f a; nox; flake8") | files)["flake8"]


KEYS = st.sampled_from(["id", "entry", "language", "args", "stages", "additional_dependencies", "pass_filenames"])
WORDS = st.sampled_from(["mypy", "python", "node", "../x y", "'", "$(a)", "", "manual"])
VALUES = st.recursive(WORDS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2))
REPOSITORIES = st.sampled_from(["local", "https://github.com/pre-commit/mirrors-mypy"]) | VALUES


@settings(derandomize=True, max_examples=100)
@given(REPOSITORIES, VALUES, st.lists(st.fixed_dictionaries({"id": WORDS}) | st.dictionaries(KEYS, VALUES), max_size=3))
def test_any_hooks_get_distinct_names_that_need_no_quotes(repo, rev, hooks):
    commands = found({HOOKS_FILE: json.dumps({"repos": [{"repo": repo, "rev": rev, "hooks": hooks}]})})
    assert all(len(command.split()) == 2 and not {*"/'$"} & {*command} for command in commands)
