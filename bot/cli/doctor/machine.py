"""Checks of this machine: the settings, git, the data folder, the sandbox and Redis."""

import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from bot.base.settings import BadSettings, WorkSettings, read_settings, with_app_if_any
from bot.cli.doctor.results import DoctorResults, fault, ok, skipped, warning
from bot.store.errors import NoRedis
from bot.store.redis_server import check_redis, private_redis, read_durability
from stages.toolkit.git.process import run_git
from stages.toolkit.sandbox.find import NoSandbox, check_hidden, find_sandbox

OLDEST_GIT = (2, 38)  # for `merge-tree --write-tree`


@dataclass(frozen=True)
class LenientSettings:
    """The settings as far as they can be read. Each wrong one is replaced by its default."""

    settings: WorkSettings
    wrong: frozenset[str]
    problems: list[str]


def read_leniently(with_app: bool) -> LenientSettings:
    wrong: frozenset[str] = frozenset()
    problems: list[str] = []
    try:
        WorkSettings()
    except ValidationError as error:
        wrong = frozenset(str(each["loc"][0]) for each in error.errors())
    defaults = {name: WorkSettings.model_fields[name].get_default(call_default_factory=True) for name in wrong}
    settings = WorkSettings(**defaults)
    try:
        read_settings(WorkSettings)
    except BadSettings as error:
        problems += error.problems
    try:
        settings = with_app_if_any(**defaults) if with_app else settings
    except BadSettings as error:
        wrong, problems = wrong | {"app"}, problems + error.problems
    return LenientSettings(settings, wrong, problems)


async def check_settings(reading: LenientSettings) -> DoctorResults:
    for problem in reading.problems:
        yield fault(problem)
    folder = reading.settings.data_dir
    try:
        with tempfile.TemporaryFile(dir=next(each for each in (folder, *folder.parents) if each.exists())):
            yield ok(f"The data folder {folder} can be written to.")
    except OSError as error:
        yield fault(f"Cannot write in {folder}: {error.strerror}.", "Set ARCUS_DATA_DIR to another folder.")


async def check_git() -> DoctorResults:
    fix = f"Install git {'.'.join(map(str, OLDEST_GIT))} or later."
    if not shutil.which("git"):
        yield fault("git is not installed.", fix)
        return
    version = run_git(Path("/"), ["--version"], {}).text
    recent = tuple(map(int, re.findall(r"\d+", version))) >= OLDEST_GIT
    yield ok(version) if recent else fault(f"{version} is too old.", fix)


async def check_sandbox(settings: WorkSettings) -> DoctorResults:
    try:
        sandbox = find_sandbox(settings.preferred_sandbox)
        check_hidden(os.environ, *settings.secret_paths)
    except NoSandbox as error:
        yield fault(str(error))
        return
    if sandbox.isolates:
        yield ok(f"{sandbox.name} confines commands.")
    else:
        yield warning(
            f"{sandbox.name} confines commands, but gives them no loopback, so tests that start a server will fail.",
            "Install bubblewrap and allow it user namespaces: see docs/sandbox.md.",
        )


async def check_store(reading: LenientSettings) -> DoctorResults:
    if "redis_url" in reading.wrong:
        yield skipped("ARCUS_REDIS_URL is wrong")
        return
    try:
        if url := reading.settings.redis_url:
            await check_redis(url)
            yield ok("The Redis that ARCUS_REDIS_URL names can be written to.")
            async for finding in _durability(url):
                yield finding
        else:
            with tempfile.TemporaryDirectory() as folder:  # a running server holds the data folder's
                async with private_redis(Path(folder)):
                    yield ok("A private Redis starts.")
    except NoRedis as error:
        yield fault(str(error), "Start it, or correct ARCUS_REDIS_URL." if reading.settings.redis_url else "")


async def _durability(url: str) -> DoctorResults:
    durability = await read_durability(url)
    if durability.lacks_append_only_file:
        yield warning("It keeps no append-only file, so a restart loses work.", "Set `appendonly yes`.")
    if durability.evicts_keys:
        yield warning("It drops keys when it is full.", "Set `maxmemory-policy noeviction`.")
