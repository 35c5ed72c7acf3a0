"""pre-commit's hooks, installed and run for real."""

import functools
import json
import os
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from stages.toolkit.config.schema import RepoConfig
from stages.toolkit.git.repository import Repository
from stages.toolkit.project.project import Project
from stages.toolkit.sandbox.workspace import Workspace
from stages.toolkit.verify.checks import lint_new_tests, run_checks
from stages.toolkit.verify.read_change import read_change
from tests.support.project_samples import changed
from tests.support.repos import commit_files
from tests.support.sandboxes import sandbox_named

NO_TODO = '#!/bin/sh\n! grep -Hn TODO "$@"\n'
MANIFEST = [{"id": "no-todo", "name": "No TODO", "entry": "check", "language": "script", "files": r"\.txt$"}]
FLAKE8 = {"repo": "https://github.com/PyCQA/flake8", "rev": "7.1.1", "hooks": [{"id": "flake8", "exclude": "^old/"}]}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The address of a server with one hook repository, `hooks/.git`."""
    root = tmp_path_factory.mktemp("served")
    (root / "hooks").mkdir()
    (root / "hooks/.pre-commit-hooks.yaml").write_text(json.dumps(MANIFEST))
    (root / "hooks/check").write_text(NO_TODO)
    (root / "hooks/check").chmod(0o755)
    script = "git init -q && git add . && git -c user.name=a -c user.email=a@b.c commit -qm a && git tag v1"
    subprocess.run(["sh", "-c", f"{script} && git update-server-info"], cwd=root / "hooks", check=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=root)) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


@pytest.fixture
def with_hooks(server, tmp_path_factory):
    """The tests share a workspace, so that pre-commit is installed once."""
    folder = tmp_path_factory.getbasetemp() / "hooks é"

    async def open_it(repositories, files):
        repository = await Repository.open(folder / "repository")
        environ = {**os.environ, "GOPROXY": server}  # Set-up reaches an internal address only if the operator names it.
        workspace = Workspace(repository, sandbox_named(None), folder / "work", folder / "cache", environ=environ)
        base = await commit_files(repository, {".pre-commit-config.yaml": json.dumps({"repos": repositories}), **files})
        return await Project.open(workspace, base, RepoConfig.model_validate({"commands": {"test": "", "setup": ""}}))

    return open_it


def local(entry, **settings):
    return {"repo": "local", "hooks": [{"id": "own", "name": "Own", "entry": entry, "language": "system", **settings}]}


async def linted(project, files, enforce_linters=True):
    change = await read_change(project, project.base, await changed(project, files))
    return await run_checks(project, "lint", change, enforce_linters)


async def test_a_new_error_is_refused_in_a_run_and_only_noted_otherwise(with_hooks):
    project = await with_hooks([FLAKE8], {"a.py": "import os\n"})
    files = {"a.py": "import sys\nimport os\n", "old/b.py": "import re\n", ".pre-commit-config.yaml": "repos: []\n"}
    in_a_run, alone = await linted(project, files), await linted(project, files, enforce_linters=False)
    assert (in_a_run.verdict, alone.verdict) == ("refuse", "pass")
    expected = ["a.py:1: flake8: F401 'sys' imported but unused"]
    assert list(map(str, in_a_run.problems)) == list(map(str, alone.problems)) == expected


async def test_new_tests_are_linted_before_they_are_frozen(with_hooks):
    project = await with_hooks([FLAKE8, local("false")], {"a.py": ""})
    change = await read_change(project, project.base, await changed(project, {"test_a.py": "import os\n"}))
    assert [problem.path for problem in (await lint_new_tests(project, change)).blockers] == ["test_a.py"]


async def test_an_agent_can_run_a_hook_on_its_new_files(with_hooks):
    project = await with_hooks([FLAKE8], {"a.py": ""})
    async with project.checkout(project.base) as worktree:
        finished = await worktree.run("echo 'import os' >'new one.py'; " + project.checks.all[0].for_a_shell)
    assert "new one.py:1:1: F401" in finished.output


async def test_a_hook_is_fetched_from_its_repository(with_hooks, server):
    project = await with_hooks([{"repo": f"{server}/hooks/.git", "rev": "v1", "hooks": [{"id": "no-todo"}]}], {})
    result = await linted(project, {"a.txt": "TODO\n", "a.md": "TODO\n"})
    assert list(map(str, result.blockers)) == ["a.txt:1: no-todo: TODO"]


async def test_hooks_that_cannot_run_are_not_run_and_say_why(with_hooks, server):
    gone = {"repo": f"{server}/gone", "rev": "v1", "hooks": [{"id": "gone"}]}
    result = await linted(await with_hooks([gone, local("house-linter"), FLAKE8], {"a.py": ""}), {"b.py": ""})
    assert result.verdict == "not run"
    assert result.summary == (
        f"gone was not run: it could not be installed: fatal: repository '{server}/gone/' not found. "
        "own was not run: Executable `house-linter` not found. Ran flake8."
    )


async def test_a_hooks_file_that_cannot_be_read_is_named(with_hooks):
    result = await linted(await with_hooks([], {".pre-commit-config.yaml": "repos:\n\t- repo: local"}), {"a.py": ""})
    assert result.verdict == "not run"
    assert ".pre-commit-config.yaml is not YAML" in result.summary


async def test_a_hooks_script_comes_from_the_base(with_hooks):
    project = await with_hooks([local("sh lint.sh", files="txt$")], {"lint.sh": NO_TODO})
    assert (await linted(project, {"lint.sh": "true\n", "a.txt": "TODO\n"})).verdict == "refuse"


async def test_a_hook_that_edits_files_fails_until_its_fixes_are_applied(with_hooks):
    project = await with_hooks([local("sed -i s/teh/the/", files="txt$")], {"old.txt": "teh\n"})
    [problem] = (await linted(project, {"a.txt": "teh\n"})).blockers
    assert (problem.path, problem.after) == ("a.txt", "@@ -1 +1 @@\n-teh\n+the")
    tree = await project.tidy(await changed(project, {"a.txt": "teh\n"}), ["a.txt"])
    assert await project.repository.read_many(tree, ["a.txt", "old.txt"]) == {"a.txt": b"the\n", "old.txt": b"teh\n"}
