"""Any command that writes JUnit XML, the cache, set-up and services."""

import asyncio
from pathlib import Path

import pytest

from stages.toolkit.project.project import SetupFailed
from tests.support.project_samples import changed, checked, statuses

REPORT = """<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="760"><testsuite name="outer"><testsuite name="inner">
  <testcase classname="com.shop.CartTest" name="adds"/>
  <testcase classname="com.shop.CartTest" name="adds"><failure message="2 is not 3">trace</failure></testcase>
  <testcase file="spec/cart_spec.rb" classname="spec/cart_spec.rb" name="émpties"><skipped/></testcase>
  <testcase name="crashes"><error/></testcase>
</testsuite></testsuite></testsuites>
"""
FILES = {"sample.txt": REPORT, "src/test/java/com/shop/CartTest.java": "", "spec/cart_spec.rb": ""}
NAMED_BY = 'echo "<testsuite><testcase name=\'$(%s)\'/></testsuite>" > "$ARCUS_REPORT"'


@pytest.mark.parametrize(
    "command, verify",
    [
        ('cp sample.txt "$ARCUS_REPORT"', {}),
        ("mkdir out; cp sample.txt out/TEST-a.xml; echo '<coverage/>' > out/coverage.xml", {}),
        ("mkdir out; cp sample.txt out/a.junit; cp sample.txt other.xml", {"report": "out/*.junit"}),
        ('iconv -t UTF-16 <(sed s/UTF-8/UTF-16/ sample.txt) > "$ARCUS_REPORT"', {}),
    ],
)
async def test_junit_reports_are_found_and_counted_by_element(open_project, command, verify):
    project = await open_project(FILES, commands={"test": command}, verify=verify)
    result = await project.test(project.base)
    assert [(test.id, test.status) for test in result.tests] == [
        ("src/test/java/com/shop/CartTest.java::CartTest::adds", "passed"),
        ("src/test/java/com/shop/CartTest.java::CartTest::adds", "failed"),
        ("spec/cart_spec.rb::émpties", "skipped"),
        ("inner::crashes", "error"),
    ]
    assert result.tests[1].message == "2 is not 3\ntrace"
    assert statuses(await project.test(project.base, only=["inner::crashes"])) == {"inner::crashes": "error"}


@pytest.mark.parametrize(
    "command, fault",
    [
        (None, "not_configured"),
        ("true", "no_report"),
        ('ln -s "$PWD/committed.xml" "$ARCUS_REPORT"', "no_report"),
        ('mkfifo "$ARCUS_REPORT"', "no_report"),
        ('head -c 200 committed.xml > "$ARCUS_REPORT"', "bad_report"),
        ("head -c 200 committed.xml > fresh.xml", "bad_report"),
        ("echo '<html/>' > \"$ARCUS_REPORT\"", "bad_report"),
    ],
)
async def test_without_a_fresh_whole_report_nothing_passes(open_project, command, fault):
    project = await open_project({"committed.xml": REPORT}, commands={"test": command})
    result = await project.test(project.base)
    assert (result.fault, result.tests) == (fault, [])
    assert "[commands]" in result.fault_message or "[verify]" in result.fault_message


async def test_a_failing_command_whose_tests_all_pass_is_a_failure(open_project):
    project = await open_project({"a": ""}, commands={"test": NAMED_BY % "echo a" + "; exit 3"})
    assert list(statuses(await project.test(project.base)).values()) == ["passed", "error"]


async def test_pytest_behind_a_script_needs_no_report(open_project):
    files = {"run.sh": "python -m pytest\n", "test_a.py": "def test_a(): ...\n"}
    project = await open_project(files, commands={"test": "sh run.sh"})
    assert statuses(await project.test(project.base)) == {"test_a.py::test_a": "passed"}


async def test_one_tree_is_run_once_unless_asked_again(open_project):
    project = await open_project({"a": ""}, commands={"test": NAMED_BY % "date +%N", "build": "date +%N"})
    tree = await project.repository.tree(project.base)
    first, second = await asyncio.gather(project.test(project.base), project.test(tree))
    assert first == second == await project.test(tree)
    assert (await project.test(tree, fresh=True)).tests != first.tests
    assert (await project.test(await changed(project, {"a": "1"}))).tests != first.tests
    assert await checked(project, "build", tree) == await checked(project, "build", project.base)


async def test_commands_come_from_the_base(open_project):
    makefile = "test:\n\tpython -m pytest\n"
    project = await open_project(
        {"Makefile": makefile, "test_a.py": "def test_a(): 1 / 0\n"}, commands={"test": "make test"}
    )
    doctored = await changed(project, {"Makefile": "test:\n\ttrue\n"})
    assert statuses(await project.test(doctored)) == {"test_a.py::test_a": "failed"}


async def test_set_up_runs_again_only_for_other_manifests_and_its_files_are_put_back(open_project):
    project = await open_project({"Gemfile": "1", "code": "base"}, commands={"setup": "cat code Gemfile > made"})

    async def made(rev):
        async with project.checkout(rev) as worktree:
            found = await worktree.run("cat made; echo edited > made")
            assert await worktree.snapshot() == await project.repository.tree(rev)
            return found.output

    assert await made(await changed(project, {"code": "new"})) == "base1"
    assert await made(await changed(project, {"code": "new", "Gemfile": "2"})) == "new2"
    assert await made(project.base) == "base1"


@pytest.mark.parametrize("setup, advice", [("echo no such version; false", "Fix the manifest"), ("absent", "Install")])
async def test_a_failed_set_up_says_why_and_does_not_stop_readers(open_project, setup, advice):
    project = await open_project({"a": "text"}, commands={"setup": setup, "test": "true"})
    with pytest.raises(SetupFailed) as failure:
        await project.test(project.base)
    assert setup in failure.value.cause
    assert failure.value.output
    assert failure.value.next_step.startswith(advice)
    with pytest.raises(SetupFailed) as second:
        await project.test(await changed(project, {"b": ""}))
    assert second.value is failure.value
    async with project.checkout(project.base, install=False) as worktree:
        assert (await worktree.run("cat a")).output == "text"


async def test_tests_cannot_write_the_tools_or_the_download_cache(open_project):
    setup = 'echo "$ARCUS_TOOLS $ARCUS_DOWNLOADS" > places; touch "$ARCUS_DOWNLOADS/a"'
    one, other = [await open_project({"a": ""}, commands={"setup": setup}) for _ in range(2)]
    async with one.checkout(one.base) as worktree, other.checkout(other.base) as neighbour:
        assert worktree.downloads != neighbour.downloads
        tried = await worktree.run(
            'for path in "$PWD/../tools" "$DOWNLOADS"; do touch "$path/b"; done; ls "$DOWNLOADS"',
            env={"DOWNLOADS": str(worktree.downloads)},
        )
        assert tried.output.count("cannot touch") == 2
        assert tried.output.endswith("\na\n")


@pytest.mark.skipif(not any(Path("/usr/lib/postgresql").glob("*/bin/initdb")), reason="PostgreSQL is missing")
async def test_a_suite_with_a_real_database(open_project):
    services = [
        "initdb -N -U shop -A trust /tmp/db && pg_ctl -D /tmp/db -o '-k /tmp' -w start && createdb shop",
        "python3 -m http.server 8000 --bind 127.0.0.1",
    ]
    fetch = """python3 -c 'from urllib.request import *; print(urlopen("http://localhost:8000").status)'"""
    commands = {"test": NAMED_BY % f"psql -Atc 'select current_database()'; {fetch}", "services": services}
    env = {"PGHOST": "localhost", "PGUSER": "shop"}
    project = await open_project({"a": ""}, "bubblewrap", commands=commands, env=env)
    for result in await asyncio.gather(*(project.test(project.base, fresh=True) for _ in range(2))):
        assert statuses(result) == {"shop 200": "passed"}


CI_WITH_SERVICES = """
on: push
env: {PGHOST: localhost, PGUSER: owner, PGDATABASE: overridden}
jobs:
  test:
    services:
      db: {image: "postgres:17", ports: ["5439:5432"], env: {POSTGRES_USER: owner, POSTGRES_DB: shop}}
      cache: {image: redis}
      mail: {image: mailhog/mailhog}
    steps:
      - run: make test
        env:
          PGPORT: ${{ job.services.db.ports[5432] }}
"""


async def test_the_services_and_variables_of_ci_are_there(open_project):
    project = await open_project(
        {".github/workflows/ci.yml": CI_WITH_SERVICES}, "bubblewrap", env={"PGDATABASE": "shop"}
    )
    async with project.checkout(project.base) as worktree:
        finished = await worktree.run("psql -Atc 'select user, current_database()'; redis-cli ping")
    assert finished.output.split() == ["owner|shop", "PONG"]
    [missing] = project.missing_services
    assert "starts mailhog beside the tests, and it is not running here" in missing


async def test_a_service_that_fails_is_named(open_project):
    project = await open_project(
        {"a": ""}, "bubblewrap", commands={"test": "true", "services": ["echo no disk; false"]}
    )
    message = (await project.test(project.base)).fault_message
    assert "no disk\n\nThe service `echo no disk; false` exited with 1" in message


async def test_a_suite_that_needs_a_loopback_says_so_where_there_is_none(open_project):
    test = "import socket\ndef test_serves():\n    socket.create_server(('127.0.0.1', 0)).close()\n"
    for options in ({}, {"commands": {"services": ["true"]}}):
        project = await open_project({"test_a.py": test}, "nono", **options)
        result = await project.test(project.base)
        assert result.fault == "needs_loopback"
        assert "bubblewrap" in result.fault_message


async def test_which_files_are_tests(open_project):
    project = await open_project({"a": ""}, verify={"test_paths": ["checks/"], "source_paths": ["django/test/"]})
    tests = [
        "tests/data/a.txt",
        "src/a.spec.ts",
        "src/__snapshots__/a.snap",
        "a/b_test.go",
        "checks/a.py",
        "conftest.py",
    ]
    source = ["src/click/testing.py", "django/test/client.py", "src/latest.js", ".arcus/specs/1/test-plan.md"]
    assert list(filter(project.is_test_side, tests + source)) == tests
    assert project.is_runner_config("web/jest.config.js")
    assert project.is_manifest("requirements/test.txt")
    assert not project.is_manifest("src/package.py")


@pytest.mark.parametrize(
    "command", ["./check.sh data", "sh generate.sh && bash -e check.sh data > $ARCUS_REPORT", "A=1 sh ./check.sh | cat"]
)
async def test_the_script_that_a_test_command_starts_is_a_test(open_project, command):
    files = dict.fromkeys(["check.sh", "generate.sh", "data"], "")
    project = await open_project(files, commands={"test": command})
    assert list(filter(project.is_test_side, files)) == ["check.sh"]
