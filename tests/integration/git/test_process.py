"""What running git through GitPython must not give up."""

import asyncio
import base64
import logging
import shutil
import subprocess
import sys

import psutil
import pytest

from stages.toolkit.git.process import GitError, run_git
from stages.toolkit.git.repository import Remote, Repository
from tests.support.laptop import a_checkout, commit, environment, git

CREDENTIALS = base64.b64encode(b"x-access-token:sesame").decode()
COPY_AND_PUSH = """
import asyncio, pathlib, sys
from bot.local.checkout import LocalCheckout
from stages.toolkit.git.repository import Remote, Repository

async def main(checkout, ours, theirs):
    repository, remote = await Repository.open(ours), await Repository.open(theirs)
    head = await LocalCheckout.around(checkout).snapshot(repository)
    await repository.push(Remote(str(remote.path)), f"{head}:refs/heads/main")
    print(*await remote.files("refs/heads/main"))

asyncio.run(main(*map(pathlib.Path, sys.argv[1:])))
"""


@pytest.fixture
async def repository(tmp_path):
    return await Repository.open(tmp_path / "repository")


@pytest.fixture
async def silent_remote():
    """A server that takes a request and does not answer: its address, and a queue of (request, reader, writer)."""
    requests = asyncio.Queue()

    async def take(reader, writer):
        requests.put_nowait(((await reader.readuntil(b"\r\n\r\n")).decode(), reader, writer))

    async with await asyncio.start_server(take, "127.0.0.1") as server:
        yield Remote(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/a/b.git", "sesame"), requests


def script_that_leaves_a_mark(path, mark):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\ntouch {mark}\n")
    path.chmod(0o755)
    return path


def copy_and_push(tmp_path, **variables):
    checkout = tmp_path / "checkout"
    (checkout / "new").write_text("")
    command = [sys.executable, "-c", COPY_AND_PUSH, checkout, tmp_path / "ours", tmp_path / "theirs"]
    env = environment(tmp_path) | {name: str(value) for name, value in variables.items()}
    return subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout.split()


async def test_the_token_travels_in_a_header_and_reaches_no_command_line_error_or_log(
    repository, silent_remote, caplog
):
    caplog.set_level(logging.DEBUG)
    remote, requests = silent_remote
    fetching = asyncio.create_task(repository.fetch(remote, "main"))
    request, _, writer = await requests.get()
    command_lines = [child.cmdline() for child in psutil.Process().children(recursive=True)]
    writer.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
    writer.close()
    with pytest.raises(GitError, match="403") as error:
        await fetching
    visible = f"{command_lines} {error.value} {caplog.text} {remote}"
    assert CREDENTIALS in request
    assert remote.url in str(command_lines)
    assert remote.url in caplog.text
    assert "sesame" not in visible
    assert CREDENTIALS not in visible


async def test_cancelling_ends_git_and_its_helper(repository, silent_remote):
    remote, requests = silent_remote
    fetching = asyncio.create_task(repository.fetch(remote, "main"))
    _, reader, writer = await requests.get()
    fetching.cancel()
    await asyncio.wait([fetching], timeout=30)
    assert fetching.cancelled()
    assert await asyncio.wait_for(reader.read(), 30) == b""  # The helper held this connection.
    writer.close()


def test_the_callers_git_variables_are_ignored(tmp_path):
    a_checkout(tmp_path / "checkout", {"old": ""})
    (elsewhere := tmp_path / "elsewhere").mkdir()
    files = copy_and_push(
        tmp_path,
        GIT_DIR=elsewhere,
        GIT_WORK_TREE=elsewhere,
        GIT_OBJECT_DIRECTORY=elsewhere,
        GIT_INDEX_FILE=elsewhere / "index",
        GIT_PYTHON_GIT_EXECUTABLE=script_that_leaves_a_mark(tmp_path / "program", elsewhere / "ran"),
    )
    assert (files, list(elsewhere.iterdir())) == (["new", "old"], [])


def test_no_program_from_the_operators_configuration_is_run(tmp_path):
    a_checkout(tmp_path / "checkout", {"old": ""})
    for hook in ("pre-push", "pre-receive", "reference-transaction", "post-index-change"):
        program = script_that_leaves_a_mark(tmp_path / "hooks" / hook, tmp_path / "ran")
    config = tmp_path / ".gitconfig"
    config.write_text(
        f"[core]\nhooksPath = {program.parent}\nfsmonitor = {program}\n[uploadpack]\npackObjectsHook = {program}\n"
    )
    assert copy_and_push(tmp_path, HOME=tmp_path, GIT_CONFIG_GLOBAL=config) == ["new", "old"]
    assert not (tmp_path / "ran").exists()


def test_a_missing_folder_is_an_error_and_never_the_current_one(tmp_path):
    assert "cannot change to" in run_git(tmp_path / "absent", ["status"], {}).stderr


def test_an_lfs_checkout_works_on_a_machine_without_git_lfs(tmp_path):
    folder = a_checkout(tmp_path / "checkout", {"a.bin": "one", ".gitattributes": "*.bin filter=lfs -text\n"})
    ahead = commit(folder, {"a.bin": "two"})
    git(folder, "reset", "--hard", "HEAD^")
    git(folder, "config", "filter.lfs.process", "git-lfs filter-process")
    git(folder, "config", "filter.lfs.required", "true")
    (programs := tmp_path / "bin").mkdir()
    for name in ("git", "env"):
        (programs / name).symlink_to(shutil.which(name))
    program = (
        "import pathlib, sys; from bot.local.checkout import LocalCheckout\n"
        "checkout = LocalCheckout.around(pathlib.Path(sys.argv[1]))\n"
        "checkout.git('status'); checkout.git('merge', '--ff-only', sys.argv[2])"
    )
    subprocess.run(
        [sys.executable, "-c", program, folder, ahead], env=environment(tmp_path, PATH=str(programs)), check=True
    )
    assert (folder / "a.bin").read_text() == "two"
