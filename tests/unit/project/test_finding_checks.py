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
        ("pre-commit run --all-files", {FLAKE8: True}),
        (f"{FLAKE8} && pylint shop", {FLAKE8: True, "pylint shop": False}),
    ],
)
def test_a_configured_linter_replaces_the_hooks(script, expected):
    assert found({HOOKS_FILE: HOOKS}, lint=script) == expected


def test_a_well_known_hook_comes_from_its_package_at_the_pinned_version():
    packages = [hook.sources[0].packages for hook in read_hooks(layout_of({HOOKS_FILE: HOOKS}))]
    assert packages == [("flake8==7.1.0", "flake8-bugbear"), ("mypy==1.2.0",)]


def test_local_hooks_lose_their_launcher_and_never_run_the_tests():
    hooks = [{"id": "a", "entry": entry, "language": "system"} for entry in ("uv run mypy", "pytest", "./x 'a b'")]
    layout = layout_of({HOOKS_FILE: json.dumps({"repos": [{"repo": "local", "hooks": hooks}]})})
    assert [(hook.name, hook.entry) for hook in read_hooks(layout)] == [("a", "mypy"), ("a.2", "./x 'a b'")]


KEYS = st.sampled_from(["id", "entry", "language", "args", "stages", "additional_dependencies", "pass_filenames"])
WORDS = st.sampled_from(["mypy", "python", "node", "../x y", "'", "$(a)", "", "manual"])
VALUES = st.recursive(WORDS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2))
REPOSITORIES = st.sampled_from(["local", "https://github.com/pre-commit/mirrors-mypy"]) | VALUES


@settings(derandomize=True, max_examples=100)
@given(REPOSITORIES, VALUES, st.lists(st.fixed_dictionaries({"id": WORDS}) | st.dictionaries(KEYS, VALUES), max_size=3))
def test_any_hooks_get_distinct_names_that_need_no_quotes(repo, rev, hooks):
    commands = found({HOOKS_FILE: json.dumps({"repos": [{"repo": repo, "rev": rev, "hooks": hooks}]})})
    assert all(len(command.split()) == 2 and not {*"/'$"} & {*command} for command in commands)
