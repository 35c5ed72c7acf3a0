"""Runs git so that nothing a repository, an agent or the operator's own configuration supplies is ever executed."""

import asyncio
import os
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeVar

T = TypeVar("T")

SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.attributesFile": os.devnull,
    "core.excludesFile": os.devnull,
    "core.fsmonitor": "false",
    "core.quotePath": "false",
    "core.protectHFS": "true",
    "checkout.workers": "0",  # One for each core, where there are over a hundred files to write.
    "gc.auto": "0",  # Snapshots are trees that no ref leads to.
    "maintenance.auto": "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "120",
}
ENVIRONMENT = {
    "LC_ALL": "C",  # Some of its messages are read.
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_ALLOW_PROTOCOL": "file:http:https",
}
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


async def in_thread(work: Callable[[], T]) -> T:
    """Do blocking work off the loop. A cancelled caller still waits for it, so no lock is let go under a writer."""
    task = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.wait([task])
        raise


def git(
    git_dir: Path,
    *arguments: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    settings: Mapping[str, str] | None = None,
    accept: tuple[int, ...] = (0,),
    cwd: Path | None = None,
    stdout: IO[bytes] | int = subprocess.PIPE,
) -> GitOutput:
    """Run one git command and wait for it. Any exit status outside `accept` raises."""
    config = {**SETTINGS, **(settings or {})}
    variables = {**ENVIRONMENT, "GIT_DIR": str(git_dir), "GIT_CONFIG_COUNT": str(len(config)), **(env or {})}
    for number, (key, value) in enumerate(config.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    # A caller inside a git hook has GIT_INDEX_FILE and the like set.
    inherited = {name: value for name, value in os.environ.items() if name[:4] != "GIT_" or name in INHERITED}
    done = subprocess.run(
        ["git", *arguments],
        cwd=cwd or git_dir,
        env=inherited | variables,
        input=stdin,
        stdout=stdout,
        stderr=subprocess.PIPE,
        check=False,
    )
    stderr = done.stderr.decode(errors="replace").strip()
    if done.returncode not in accept:
        raise GitError(f"git {arguments[0]} failed: {stderr}")
    return GitOutput(done.returncode, done.stdout or b"", stderr)


def nul_separated(entries: list[str]) -> bytes:
    return b"".join(os.fsencode(entry) + b"\0" for entry in entries)
