"""Child processes that are started again when they end, and that never outlive this process."""

import asyncio
import contextlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Self

import structlog

log = structlog.get_logger()

# Reads a pipe that only this process holds open. However this process ends, the read returns.
_LIFELINE = ("/bin/sh", "-c", 'read -r _; kill "$1"', "arcus-lifeline")
_SECONDS_TO_STOP = 15
_FIRST_PAUSE, _LONGEST_PAUSE = 0.2, 30.0


@dataclass
class Child:
    name: str
    argv: Sequence[str]
    stdin: bytes = field(default=b"", repr=False)
    env: Mapping[str, str] | None = field(default=None, repr=False)
    cwd: Path | None = None
    output: IO[bytes] | None = None
    pass_fds: Sequence[int] = ()
    exits: int = field(default=0, init=False)

    async def __aenter__(self) -> Self:
        await self._start()
        self._supervisor = asyncio.create_task(self._supervise())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._supervisor.cancel()
        await asyncio.wait([self._supervisor])
        with contextlib.suppress(ProcessLookupError):
            self._process.terminate()
            try:
                await asyncio.wait_for(self._process.wait(), _SECONDS_TO_STOP)
            except TimeoutError:
                self._process.kill()
        await self._reap()

    async def _start(self) -> None:
        # In sessions of their own, so that Ctrl-C reaches only this process, which stops its children in order.
        self._process = await asyncio.create_subprocess_exec(
            *self.argv,
            stdin=asyncio.subprocess.PIPE,
            stdout=self.output,
            stderr=self.output,
            env=self.env,
            cwd=self.cwd,
            pass_fds=self.pass_fds,
            start_new_session=True,
        )
        self._lifeline = await asyncio.create_subprocess_exec(
            *_LIFELINE, str(self._process.pid), stdin=asyncio.subprocess.PIPE, env={}, start_new_session=True
        )
        assert self._process.stdin
        self._process.stdin.write(self.stdin)
        self._process.stdin.close()

    async def _reap(self) -> int:
        status = await self._process.wait()
        with contextlib.suppress(ProcessLookupError):
            self._lifeline.kill()
        await self._lifeline.wait()
        return status

    async def _supervise(self) -> None:
        pause = _FIRST_PAUSE
        while True:
            started = time.monotonic()
            status = await self._reap()
            self.exits += 1
            pause = _FIRST_PAUSE if time.monotonic() - started > _LONGEST_PAUSE else min(pause * 2, _LONGEST_PAUSE)
            log.warning("child ended", child=self.name, status=status, restart_in=pause)
            await asyncio.sleep(pause)
            try:
                await self._start()
            except OSError as error:
                log.error("child cannot be started", child=self.name, cause=str(error))
