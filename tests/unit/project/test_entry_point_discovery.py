"""Which entry point runs the tests, and what is installed for it. Nothing is run here."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stages.toolkit.config.schema import RepoConfig
from stages.toolkit.project.commands import find_commands
from stages.toolkit.project.languages.ecosystem import Need
from stages.toolkit.project.languages.python.inside.offline import replacement
from stages.toolkit.project.languages.python.inside.ranking import rank
from stages.toolkit.project.layout import Layout

PACKAGE = '[project]\nname = "shop"\n'
HATCH = PACKAGE + '[tool.hatch.envs.default]\ndependencies = ["six"]\nenv-vars = {MODE = "a"}\n'
HATCH += '[tool.hatch.envs.test.scripts]\nunit = "pytest {args:tests}"\ncov = ["unit --cov", "coverage xml"]\n'
PDM = PACKAGE + '[tool.pdm.dev-dependencies]\nunit = ["six"]\ndoc = ["sphinx"]\n'
PDM += '[tool.pdm.scripts]\nunit = {cmd = ["pytest", "-q"]}\nall = {composite = ["unit"]}\n'
PIPFILE = '[packages]\nsix = "*"\n[dev-packages]\nhttpx = {version = ">=0.2", extras = ["cli"]}\n'


def search(ci, files, **commands):
    workflow = json.dumps({"on": "push", "jobs": {"test": {"steps": [{"run": ci}]}}})
    files = {"pyproject.toml": PACKAGE, "tests/test_a.py": "", ".github/workflows/ci.yml": workflow, **files}
    layout = Layout(dict.fromkeys(files, "0"), files)
    return layout, find_commands(layout, RepoConfig(commands=commands))


def installs(ci, files):
    layout, commands = search(ci, files)
    need = Need(layout, "", commands.seen, False, layout, [suite.command for suite in commands.suites])
    return "\n".join(commands.packages[0].ecosystem.setup_steps(need).dependencies)


@pytest.mark.parametrize(
    "ci, files, expected",
    [
        ("tox -e lint\nuv run tox run -vv -e py39,docs", {}, "tox -e py39"),
        ("python -m nox --error-on-missing-interpreters -s tests", {}, "nox -s tests"),
        ("true", {"tox.toml": ""}, "tox"),
        ("coverage run ./runtests.py -v", {}, "python ./runtests.py -v"),
        ("python manage.py check; python manage.py test shop", {}, "python manage.py test shop"),
        ("true", {"manage.py": ""}, "python manage.py test"),
        ("true", {"manage.py": "", "pytest.ini": ""}, "python -m pytest"),
        ("hatch run +py=3.12 test:cov", {"pyproject.toml": HATCH}, "MODE=a MODE=a python -m pytest"),
        ("pdm run all", {"pyproject.toml": PDM}, "python -m pytest -q"),
        ("pipenv run test -v", {"Pipfile": '[scripts]\ntest = "pytest"\n'}, "python -m pytest -v"),
        ("scripts/test", {"scripts/test": '#!/bin/sh\nBIN=""\n${BIN}pytest "$@" $MORE\n'}, "scripts/test"),
        ("just cover", {"justfile": "cover *args: unit\n  echo\nunit:\n  @uv run pytest {{args}}\n"}, "just cover"),
        ("make test", {"Makefile": "include rules.mk\n"}, "make test"),
        # A caller that also runs a check is not run, since the check is judged apart.
        ("make all", {"Makefile": "all:\n\truff check .\n\tpytest -q\n"}, "python -m pytest -q"),
        ("sh test.sh", {"test.sh": "export A=1\ntox\n"}, "A=1 tox"),
    ],
)
def test_the_entry_point(ci, files, expected):
    assert search(ci, files)[1].test_command == expected


def test_every_script_on_the_way_comes_from_the_base():
    files = {"ci/test.sh": ". ci/inner.sh\n", "ci/inner.sh": "pytest\n"}
    for commands in ({}, {"test": "bash ci/test.sh"}, {"test": "bash ci/test.sh && echo done"}):
        [suite] = search("bash ci/test.sh", files, **commands)[1].suites
        assert suite.entry_files == ("ci/inner.sh", "ci/test.sh")


@pytest.mark.parametrize(
    "ci, files, wanted, unwanted",
    [
        ("hatch run test:unit", {"pyproject.toml": HATCH}, "six", "hatch"),
        ("pdm install; pdm run unit", {"pyproject.toml": PDM}, "six", "sphinx"),
        ("pipenv run pytest", {"Pipfile": PIPFILE}, "six 'httpx[cli]>=0.2'", "pipenv"),
        ("uv run --with six pytest --with-x y", {"uv.lock": ""}, "install -q six", " y"),
    ],
)
def test_what_is_installed(ci, files, wanted, unwanted):
    assert wanted in installs(ci, files)
    assert unwanted not in installs(ci, files)


@pytest.mark.parametrize(
    "typed, expected",
    [
        ("poetry install --with test", ""),
        ("uv pip install -e .", ""),
        ("pip list", "pip list"),
        ("pdm run -v pytest -x", "pytest -x"),
        ("uv run --python 3.9 --locked --group test pytest -p x", "uv run --group test pytest -p x"),
        ("uvx --with six pytest@8 -q", "pytest -q"),
        ("coverage run --source shop -p -m pytest", "python -m pytest"),
        ("coverage report --fail-under=100", ""),
    ],
)
def test_what_a_shim_runs(typed, expected):
    tool, *words = typed.split()
    assert replacement(tool, words, is_test_run=True) == expected.split()


def test_the_everyday_environment_for_this_python_is_asked_first():
    names = ["lint", "py39-django42", "py311-django42", "py311-django51", "py311-djangomain", "docs"]
    assert rank(names, (3, 11))[0] == "py311-django51"


PIECES = "hatch pdm pipenv poe just sh test.sh run test env -e a:b {args} {{x}} $A ${B:-c} pytest tox nox ' \" : = \n"
lines = st.lists(st.sampled_from(PIECES.split(" ")), max_size=6).map(" ".join)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(lines, lines)
def test_odd_tasks_and_scripts_never_crash_the_search(ci, body):
    task = f"test = {json.dumps(body)}\n"
    tables = ("tool.hatch.envs.default.scripts", "tool.pdm.scripts", "tool.poe.tasks")
    files = {
        "pyproject.toml": PACKAGE + "".join(f"[{table}]\n{task}" for table in tables),
        "Pipfile": f"[scripts]\n{task}[packages]\n{task}",
        "justfile": f"test:\n  {body}\n",
        "test.sh": body,
    }
    assert "uv pip install" in installs(ci, files)
