"""The toolchain versions, variables and services that a workflow gives its tests."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stages.toolkit.project.discovery.ci_settings import find_ci_settings
from stages.toolkit.project.discovery.workflows import ci_jobs
from stages.toolkit.project.layout import Layout

TESTS = {"run": "pytest"}


def layout_with(job, **files):
    files = {".github/workflows/ci.yml": json.dumps({"on": "push", "jobs": {"test": job}}), **files}
    return Layout(dict.fromkeys(files, "0"), files)


@pytest.mark.parametrize(
    "inputs, matrix, expected",
    [
        ({"python-version": "3.10.4"}, {}, {"python": ("3.10",)}),
        ({"python-version": "3.9\n3.12"}, {}, {"python": ("3.12", "3.9")}),
        ({"python-version": "3.x"}, {}, {}),
        ({"python-version": "${{ matrix.py }}"}, {"py": ["3.9", "pypy3.10", "3.13"]}, {"python": ("3.13", "3.9")}),
        ({"python-version": "${{ matrix.py || '3.12' }}"}, {"include": [{"name": "a"}]}, {"python": ("3.12",)}),
        ({"python-version": "${{ matrix.a.py }}"}, {"a": [{"py": "3.11"}]}, {"python": ("3.11",)}),
        (
            {"node-version": "${{ matrix.node }}"},
            {"include": [{"node": "20.x", "os": "ubuntu"}, {"node": "22", "os": "windows"}]},
            {"node": ("20",)},
        ),
        ({"node-version": "lts/*"}, {}, {"node": ("24",)}),
        ({"node-version": "22.x"}, {}, {"node": ("22",)}),
        ({"node-version-file": ".tool-versions"}, {}, {"node": ("18",)}),
        ({"node-version": "${{ inputs.node }}"}, {}, {}),
    ],
)
def test_toolchain_versions(inputs, matrix, expected):
    job = {"runs-on": "${{ matrix.os }}", "strategy": {"matrix": matrix}, "steps": [{"with": inputs}, TESTS]}
    layout = layout_with(job, **{".tool-versions": "python 3.8\nnodejs 18.1.0\n"})
    assert find_ci_settings(layout).versions == expected


def test_only_variables_that_are_known_and_harmless_reach_every_command():
    env = {"MODE": "a", "KEY": "${{ secrets.KEY }}", "PATH": "/x", "CI": "0", "https_proxy": "x", "LD_PRELOAD": "x"}
    job = {"env": env, "steps": [{"run": "true", "env": {"OTHER": "1"}}, {**TESTS, "env": {"B": "${{ env.MODE }}b"}}]}
    assert find_ci_settings(layout_with(job)).env == {"MODE": "a", "B": "ab"}


def test_a_configured_variable_is_not_set_again_by_a_command():
    [[command]] = ci_jobs(layout_with({"env": {"A": "1", "B": "2"}, "steps": [TESTS]}), {"A": "mine"})
    assert command.script == "B=2 pytest"


def test_a_job_in_a_container_finds_its_service_on_localhost():
    job = {"container": "python", "services": {"db": {"image": "postgres"}}, "steps": [TESTS]}
    job["env"] = {"URL": "postgres://db:secret@db:5432/db"}
    assert find_ci_settings(layout_with(job)).env == {"URL": "postgres://db:secret@localhost:5432/db"}


def test_services_that_compose_starts():
    containers = {
        "db": {"image": "postgres:17", "environment": ["POSTGRES_DB=${NAME?unset}"], "ports": ["${PORT:-5440}:5432"]},
        "cache": {"image": "redis"},
    }
    files = {"docker-compose.yml": json.dumps({"services": containers}), ".env": 'NAME="my shop"\n'}
    job = {"steps": [{"run": "docker compose down\ndocker compose up -d db"}, {"run": "bash scripts/tests-start.sh"}]}
    [service] = find_ci_settings(layout_with(job, **files)).services
    assert (service.image, service.port) == ("postgres", 5440)
    assert service.script.endswith("'my shop'")


WORDS = st.sampled_from(
    [
        "env",
        "services",
        "strategy",
        "matrix",
        "include",
        "with",
        "run",
        "image",
        "ports",
        "container",
        "python-version",
        "node-version-file",
        "pytest",
        "postgres",
        "mysql",
        "${{matrix.env}}",
        "${{}}",
        "3.9",
    ]
)
DATA = st.recursive(WORDS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4))


@settings(derandomize=True, max_examples=100)
@given(st.dictionaries(WORDS, DATA, max_size=4), DATA)
def test_no_shape_of_job_leaves_an_expression_in_a_variable(job, step):
    found = find_ci_settings(layout_with({**job, "steps": [step, TESTS]}))
    assert not any("$" in value for value in found.env.values())
