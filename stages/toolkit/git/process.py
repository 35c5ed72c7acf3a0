"""Runs the `git` program through GitPython. Every git command that Arcus runs outside a sandbox starts here."""

import asyncio
import os
import shutil
import subprocess
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeVar

import psutil

# On import, GitPython runs the program that the first of these names, and raises if there is none.
# Arcus ignores the caller's GIT_* variables, and has its own message for a machine without git.
os.environ["GIT_PYTHON_GIT_EXECUTABLE"] = "git"
os.environ["GIT_PYTHON_REFRESH"] = "quiet"

from git import Git

T = TypeVar("T")

SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.attributesFile": os.devnull,
    "core.excludesFile": os.devnull,
    "core.fsmonitor": "false",
    "core.quotePath": "false",
    "core.protectHFS": "true",
    "checkout.workers": "0",  # One for each core, where there are over a hundred files to write.
    "gc.auto": "0",  # No ref leads to snapshots or tag objects, so a collection would delete them.
    "maintenance.auto": "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "120",
}
ENVIRONMENT = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_ALLOW_PROTOCOL": "file:http:https",
}
# The only GIT_* variables that are always passed on. They say where this machine keeps git and its certificates.
INHERITED = ("GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "GIT_EXEC_PATH")


class GitError(Exception):
    """Git failed. The message is git's own, and holds no token."""


@dataclass(frozen=True)
class GitOutput:
    status: int
    stdout: bytes
    stderr: str

    @property
    def text(self) -> str:
        return self.stdout.decode(errors="replace").strip()

    @property
    def fields(self) -> list[str]:
        """The output of a `-z` command."""
        return [os.fsdecode(field) for field in self.stdout.split(b"\0")[:-1]]


def git(
    git_dir: Path,
    *arguments: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    settings: Mapping[str, str] | None = None,
    accept: tuple[int, ...] = (0,),
    cwd: Path | None = None,
    stdout: IO[bytes] | None = None,
) -> GitOutput:
    """Run one command in a repository that Arcus owns. Any exit status outside `accept` raises GitError.

    Git reads none of the operator's configuration, and runs no hook, filter or helper.
    """
    config = {**SETTINGS, **(settings or {})}
    variables = {**ENVIRONMENT, "GIT_DIR": str(git_dir), "GIT_CONFIG_COUNT": str(len(config)), **(env or {})}
    # A setting can hold a token, so none goes on the command line, which `ps` shows and GitPython logs.
    for number, (key, value) in enumerate(config.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    output = run_git(cwd or git_dir, arguments, variables, stdin, stdout)
    if output.status not in accept:
        raise GitError(f"git {arguments[0]} failed: {output.stderr}")
    return output


def run_git(
    folder: Path, arguments: Sequence[str], env: Mapping[str, str], stdin: bytes = b"", stdout: IO[bytes] | None = None
) -> GitOutput:
    """Run git in `folder` and wait for it, with `env` in place of the caller's GIT_* variables.

    Output is written to `stdout` if that is given. Git's messages are in English, as GitPython sets the locale.

    Only `Git.execute` is used. GitPython's `Repo` reads the operator's configuration and runs commit hooks, and its
    exceptions quote the command line.
    """
    # GitPython can add to the environment but not remove from it, so `env -u` does that. It would also run in the
    # current folder if `folder` were missing, which `-C` makes an error.
    unwanted = {name for name in os.environ if name.startswith("GIT_")} - {*INHERITED, *env}
    command = ["env", *(f"-u{name}" for name in unwanted), "git", "-C", str(folder), *arguments]
    # As a process, because `execute` cannot be cancelled while it waits, and takes no bytes as input.
    handle = Git().execute(command, istream=subprocess.PIPE, as_process=True, env=env)
    process = handle.proc
    assert process and process.stdout
    if cancellation := _cancellation.get():
        cancellation.watch(process)
    if stdout:
        shutil.copyfileobj(process.stdout, stdout)
    output, errors = process.communicate(stdin)
    return GitOutput(process.returncode, output, errors.decode(errors="replace").strip())


async def in_thread(work: Callable[[], T]) -> T:
    """Do blocking work in a thread. If the caller is cancelled, the git processes of that work are ended.

    The caller still waits for the thread, so that it releases no lock while something is being written.
    """
    cancellation = _Cancellation()

    def watched() -> T:
        _cancellation.set(cancellation)
        return work()

    task = asyncio.ensure_future(asyncio.to_thread(watched))
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        cancellation.cancel()
        await asyncio.wait([task])
        raise


class _Cancellation:
    """Ends the git process that one thread is waiting for, and any that it starts afterwards."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._cancelled = False

    def watch(self, process: subprocess.Popen[bytes]) -> None:
        with self._lock:
            self._process = process
            if self._cancelled:
                _terminate(process)

    def cancel(self) -> None:
        with self._lock:
            self._cancelled = True
            if self._process and self._process.returncode is None:
                _terminate(self._process)


_cancellation: ContextVar[_Cancellation | None] = ContextVar("cancellation", default=None)


def _terminate(process: subprocess.Popen[bytes]) -> None:
    """End git and its helpers, which would keep its pipes open. On SIGTERM, git removes its lock files."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        for each in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.terminate()


def nul_separated(entries: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(entry) + b"\0" for entry in entries)


def one_per_line(entries: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(entry) + b"\n" for entry in entries)
