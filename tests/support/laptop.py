"""A person's machine: a checkout, the real `arcus` command, and a scripted model."""

import asyncio
import os
import subprocess
import sys
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

PATIENCE = 200


def git(folder, *arguments):
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(["git", *arguments], cwd=folder, env=environment, capture_output=True, text=True, check=True)
    return done.stdout.strip()


def commit(folder, files, message="Change"):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    git(folder, "add", "--", *files)
    git(folder, "commit", "-qm", message)
    return git(folder, "rev-parse", "HEAD")


def a_checkout(folder, files):
    folder.mkdir(parents=True)
    git(folder, "init", "-qb", "main")
    git(folder, "config", "user.name", "maintainer")
    git(folder, "config", "user.email", "maintainer@example.com")
    commit(folder, files)
    return folder


def environment(tmp_path, **settings):
    """Nothing of the developer's own App, keys or git settings."""
    own = ("ARCUS_", "ANTHROPIC_", "OPENAI_", "GIT_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    return kept | {"ARCUS_DATA_DIR": str(tmp_path / "data"), "GIT_CONFIG_GLOBAL": os.devnull, **settings}


@dataclass
class Done:
    status: int
    stdout: str
    stderr: str

    def says(self, words):
        return words in " ".join(f"{self.stdout} {self.stderr}".split())


@asynccontextmanager
async def started(folder, env, *arguments, **streams):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    command = [sys.executable, "-P", "-m", "bot", *map(str, arguments)]
    process = await asyncio.create_subprocess_exec(*command, cwd=folder, env=env, **streams)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


async def ended(process):
    stdout, stderr = await asyncio.wait_for(process.communicate(), PATIENCE)
    return Done(process.returncode, stdout.decode(), stderr.decode())


async def arcus(folder, env, *arguments):
    async with started(folder, env, *arguments) as process:
        return await ended(process)


async def until_asked(model, process, role):
    async with asyncio.timeout(PATIENCE):
        while not any(role in request.call for request in model.requests):
            assert process.returncode is None, await ended(process)
            await asyncio.sleep(0.05)
