"""Finding commands needs only a tree's files, so nothing is run here."""

import json
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stages.toolkit.config.schema import RepoConfig
from stages.toolkit.project.commands import find_commands
from stages.toolkit.project.languages.ecosystem import Need
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.paths import MANIFEST
from stages.toolkit.project.shell import is_plain, split

PYTHON = {"pyproject.toml": '[project]\nname = "shop"\n', "tests/test_a.py": ""}
CI = ".github/workflows/ci.yml"
quickly = settings(derandomize=True, max_examples=150)


def layout_of(files):
    return Layout(dict.fromkeys(files, "0"), files, manifests=list(filter(MANIFEST.search, files)))


def found(files, **commands):
    return find_commands(layout_of(files), RepoConfig(commands=commands))


def workflow(*scripts, on="pull_request", **job):
    return json.dumps({"on": on, "jobs": {"test": {"steps": [{"run": script} for script in scripts], **job}}})


def package(**scripts):
    return json.dumps({"scripts": scripts})


def test_configuration_then_ci_then_context_then_marker_files():
    notes = {".context/testing-patterns.md": "Use `pytest`. One: `pytest <file>`. All: `pytest --context`."}
    ci = {CI: workflow("pytest --ci")}
    for commands, script, source in [
        (found({**PYTHON, **notes, **ci}, test="pytest --mine"), "python -m pytest --mine", ".github/arcus.toml"),
        (found({**PYTHON, **notes, **ci}), "python -m pytest --ci", CI),
        (found({**PYTHON, **notes}), "python -m pytest --context", ".context/testing-patterns.md"),
        (found(PYTHON), "python -m pytest", "pyproject.toml"),
    ]:
        assert [(name, command.script, command.source) for name, command in commands.found()] == [
            ("test", script, source)
        ]


def test_nothing_is_invented_and_an_empty_command_turns_one_off():
    assert found({"README.md": "", "package.json": package(test="echo none && exit 1")}).found() == []
    assert found({**PYTHON, "ruff.toml": ""}, test="", lint="").found() == []


TOX = """[testenv]
deps = hypothesis
commands =
  pypy: false
  pytest --doctest-modules {envsitepackagesdir}/shop {posargs:tests}
"""


@pytest.mark.parametrize(
    "files, expected",
    [
        ({CI: workflow("uv run --locked --group dev coverage run -m pytest -x -q")}, "python -m pytest -q"),
        (
            {CI: workflow("poetry run pytest --cov shop --cov-report=xml \\\n  -m 'not slow' | tee log")},
            "python -m pytest -m 'not slow'",
        ),
        ({CI: workflow("pytest -k ${{ matrix.part }} tests/${{ matrix.a || 'b' }}")}, "python -m pytest"),
        ({CI: workflow("pytest", env={"MODE": "a b", "KEY": "${{ secrets.KEY }}"})}, "MODE='a b' python -m pytest"),
        (
            {CI: workflow("pytest tests/a; pytest tests/b; pytest -W error tests/b")},
            "python -m pytest tests/a && python -m pytest tests/b",
        ),
        ({CI: workflow("pytest tests/a", "pytest -q")}, "python -m pytest -q"),
        ({CI: workflow("pytest tests/test_a.py")}, "python -m pytest"),
        ({CI: workflow("pytest --nightly", on="schedule")}, "python -m pytest"),
        ({CI: workflow("pytest --windows", **{"runs-on": "windows-latest"})}, "python -m pytest"),
        ({CI: "jobs: [unclosed"}, "python -m pytest"),
        (
            {CI: workflow("python -m tox -e ${{ matrix.py }}"), "tox.ini": TOX},
            "tox",
        ),
        (
            {CI: workflow("make check"), "Makefile": "PY = python3\ncheck: unit\nunit:\n\t@$(PY) -m unittest -v\n"},
            "make check",
        ),
        ({CI: workflow("bin/generate.sh", "pytest"), "bin/generate.sh": ""}, "bin/generate.sh && python -m pytest"),
    ],
)
def test_the_test_command_is_found_behind_ci(files, expected):
    assert found({**PYTHON, **files}).test_command == expected


@pytest.mark.parametrize(
    "manifest, expected",
    [
        (package(test="npm run lint && npm run unit", lint="eslint .", unit="cross-env A=1 jest"), "npm test"),
        (package(pretest="tsc", test="c8 -r lcov node --test 'dist/*.js'"), "npm test"),
        (package(test="run-s test:*", **{"test:types": "tsc", "test:unit": "vitest --coverage"}), "npm test"),
        (package(test="kit test"), "npm test"),
        (package(test="eslint .", unit="ava"), "npm run unit"),
        (package(prepare="npm run build", build="rollup -c", test="tape test.js"), "npm run build && npm test"),
        (json.dumps({"packageManager": "pnpm@9", "scripts": {"test": 'pnpm run "/^t:/"', "t:a": "ava"}}), "pnpm test"),
        (json.dumps({"devDependencies": {"vitest": "3"}}), "vitest run"),
        (package(test="eslint ."), None),
        (package(test="npm test && npm test && npm test && npm test && npm test && npm test"), None),
    ],
)
def test_the_package_script_that_starts_a_runner_is_the_command(manifest, expected):
    assert found({"package.json": manifest}).test_command == expected


def test_a_script_that_may_start_no_runner_gives_way_to_real_tests():
    assert found({**PYTHON, "package.json": package(test="grunt test")}).test_command == "python -m pytest"


def test_a_build_script_is_one_check():
    files = {"package.json": package(test="jest", prebuild="rm -rf dist", build="tsc && rollup -c")}
    assert [check.command.script for check in found(files).checks] == ["npm run build"]


@pytest.mark.parametrize(
    "files, expected",
    [
        ({"pom.xml": "", "build.gradle": ""}, "mvn test"),
        ({"settings.gradle.kts": "", "app/build.gradle.kts": ""}, "gradle test"),
        (
            {"pom.xml": "", CI: workflow("mvn install -DskipTests", "./mvnw -B verify -pl a")},
            "mvn test -pl a --also-make",
        ),
        ({"pom.xml": "", "build.gradle": "", CI: workflow("./gradlew build --scan")}, "gradle test"),
        ({"package.json": package(test="jest"), "android/build.gradle": ""}, "npm test"),
        ({**PYTHON, "native/CMakeLists.txt": "enable_testing()"}, "python -m pytest"),
        ({"a.c": "", "b.c": "", "test/summary.py": ""}, None),
        ({"CMakeLists.txt": "project(a)", "tools/a.py": ""}, None),
    ],
)
def test_a_compiled_project(files, expected):
    assert found(files).test_command == expected


def test_a_build_in_a_custom_set_up_runs_before_the_tests_too():
    files = {"package.json": package(build="rollup -c", test="jest")}
    assert found(files, setup="npm ci && npm run build").test_command == "npm run build && npm test"


def test_a_monorepo_has_a_suite_for_each_package():
    files = {
        "pyproject.toml": "[tool.black]\n",
        **{f"api/{path}": text for path, text in PYTHON.items()},
        "web app/package.json": package(test="vitest", typecheck="tsc --noEmit"),
        "cli/go.mod": "",
        "cli/a_test.go": "",
        "examples/demo/package.json": package(test="jest"),
        "tools/package.json": package(release="np"),
    }
    commands = found(files)
    assert (
        commands.test_command
        == "(cd api && python -m pytest) && (cd 'web app' && npm test) && (cd cli && go test ./...)"
    )
    assert [package.folder for package in commands.packages] == ["api", "web app", "cli"]
    assert [check.command.from_root for check in commands.checks if check.kind == "types"] == [
        "(cd 'web app' && tsc --noEmit)"
    ]


def test_what_ci_installs_is_installed():
    script = "pip install -U pip tox 'freezegun>=1' -r ci/needs.txt -r docs/requirements.txt .[cli]; tox"
    pyproject = "[build-system]\n[project.optional-dependencies]\ncli = []\ntest = []\ndev = []\n"
    files = {**PYTHON, CI: workflow(script), "tox.ini": TOX, "pyproject.toml": pyproject}
    files |= {"ci/needs.txt": "", "docs/requirements.txt": ""}
    commands = found(files)
    assert commands.packages[0].ecosystem.setup_steps(
        Need(layout_of(files), "", commands.seen, False, layout_of(files))
    ).dependencies == [
        "uv pip install -q -r ci/needs.txt",
        "uv pip install -q -e '.[cli,test]'",
        "uv pip install -q 'freezegun>=1' || for name in 'freezegun>=1'; do uv pip install -q \"$name\" || true; done",
    ]


def test_a_script_is_split_where_the_shell_would():
    script = "export A=1 # note\r\n(cd 'a b' && B='x;y' run \"c && d\" 2>&1) || true; if ok; then last >log; fi"
    assert [command.from_root for command in split(script)] == [
        "(cd 'a b' && A=1 B='x;y' run \"c && d\")",
        "A=1 ok",
        "A=1 last",
        "A=1 fi",
    ]
    assert not is_plain(script)
    assert is_plain("cd a && b 'c | d'\ne")


@quickly
@given(st.lists(st.text(st.characters(exclude_characters="\r\\", codec="utf-8")), max_size=5))
def test_quoted_arguments_come_back_unchanged(arguments):
    [command] = split(shlex.join(["run", *arguments]))
    assert command.argv == ("run", *arguments)


PIECES = "npm pnpm yarn run test make tox pytest python -m uv -e -C cd go cargo node --test -- "
PIECES += "' \" $( ) ( && | \\ { } ${{ }} A=1"
scripts = st.lists(st.sampled_from([*PIECES.split(), "\n", "''"]), max_size=8).map(" ".join)
KEYS = (
    "jobs steps run on push env defaults scripts test workspaces packages engines node devDependencies repos hooks if"
)
data = st.recursive(
    scripts | st.none() | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
    max_leaves=12,
)


@quickly
@given(scripts, scripts, data)
def test_odd_scripts_and_files_never_crash_the_search(script, other, odd):
    texts = {
        "Makefile": f"test:\n\t{other}\n",
        "tox.ini": f"[testenv]\ncommands = {other}\n",
        ".context/a.md": f"`{other}`",
        ".github/workflows/odd.yml": json.dumps({"on": "push", "jobs": {"a": odd, "b": {"steps": [odd]}}}),
        ".pre-commit-config.yaml": json.dumps({"repos": [odd]}),
        "web/package.json": json.dumps(odd),
        "package.json": package(test=other),
    }
    files = {**PYTHON, **texts, CI: workflow(script)}
    commands = found(files)
    assert commands.test_command
    for each in commands.packages:
        assert each.ecosystem.setup_steps(
            Need(layout_of(files), each.folder, commands.seen, False, layout_of(files))
        ).dependencies
    assert bool(found(files, test=script, lint=other).suites) == bool(script.strip())
