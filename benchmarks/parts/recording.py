"""Plays the benchmark story one command at a time, with a model that answers at once, and times each command.

So no command's time holds a wait for a core, or any of Arcus's own work.
"""

import asyncio
import os
import re
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import structlog

from benchmarks.parts import stopwatch
from benchmarks.parts.depot import add_depot, play
from benchmarks.parts.testbed import Testbed, open_testbed
from bot.base.process.serving import serve_on_loopback
from bot.base.settings import load_settings
from bot.server.ingress.app import create_app
from bot.store.ids import ThreadKey
from bot.store.inbox import InboxWriter
from bot.worker.main import do_jobs, open_service
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.manifest import load_manifest
from stages.toolkit.sandbox.access import Launch, Sandbox, SandboxAccess
from stages.toolkit.sandbox.find import find_sandbox
from stages.toolkit.sandbox.proxy import Proxy

_TEST_RUN = re.compile(r"-m pytest(?! --collect-only)")


@dataclass
class Command:
    step: str
    after_requests: int  # how many the model had had when it was asked for
    runs_tests: bool
    seconds: float = 0


@dataclass(frozen=True)
class Recording:
    run: Checkpoint
    requests: list[str]  # the call that each was a turn of
    commands: list[Command]


class TimedSandbox:
    def __init__(self, sandbox: Sandbox, testbed: Testbed) -> None:
        self._sandbox, self._requests, self._log = sandbox, testbed.model.requests, testbed.folder / "stopwatch"
        self._commands: list[Command] = []

    def __getattr__(self, name: str) -> object:
        return getattr(self._sandbox, name)

    def confine(self, argv: list[str], access: SandboxAccess) -> list[str]:
        return self._timed(self._sandbox.confine(argv, access), runs_tests=bool(_TEST_RUN.search(argv[-1])))

    @asynccontextmanager
    async def connect(self, argv: list[str], access: SandboxAccess, proxy: Proxy) -> AsyncIterator[Launch]:
        async with self._sandbox.connect(argv, access, proxy) as launch:
            yield replace(launch, argv=self._timed(launch.argv, runs_tests=False))

    def _timed(self, argv: list[str], runs_tests: bool) -> list[str]:
        step = structlog.contextvars.get_contextvars()["step"]
        self._commands.append(Command(step, len(self._requests), runs_tests))
        return [sys.executable, "-IS", stopwatch.__file__, str(self._log), str(len(self._commands) - 1), *argv]

    def commands(self) -> list[Command]:
        for number, seconds in map(str.split, Path(self._log).read_text().splitlines()):
            self._commands[int(number)].seconds = float(seconds)
        return self._commands


async def record() -> Recording:
    async with open_testbed() as testbed:
        depot = await add_depot(testbed, request_seconds=0)
        environment = testbed.environment(max_steps=1)
        os.environ.clear()  # the benchmark has this process to itself
        os.environ.update(environment)
        settings, stop = load_settings(), asyncio.Event()
        sandbox = TimedSandbox(find_sandbox(settings.preferred_sandbox), testbed)
        async with (
            open_service(settings, testbed.redis_url, environment, load_manifest(), sandbox) as service,
            serve_on_loopback(create_app(testbed.github.webhook_secret, InboxWriter(testbed.redis))) as url,
            asyncio.TaskGroup() as tasks,
        ):
            testbed.github.webhook_url = f"{url}/webhook"
            tasks.create_task(do_jobs(service, testbed.redis_url, stop))
            await play(testbed, depot)
            run = await service.dispatcher.runs.load(ThreadKey(depot.id, 1))
            stop.set()
        assert run
        return Recording(run, [request.call for request in testbed.model.requests], sandbox.commands())
