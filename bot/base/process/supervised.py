"""A child process that is restarted when it ends, and that never outlives this process."""

import asyncio
import contextlib
import signal
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Self

import structlog

log = structlog.get_logger()

# The lifeline is a shell that kills the child if this process dies. It reads a pipe that only this process holds open.
# However this process ends, the read returns. The second signal tells a child that would drain to stop at once.
_LIFELINE = ("/bin/sh", "-c", 'read -r _; kill "$1"; kill -INT "$1"', "arcus-lifeline")
_SECONDS_TO_STOP = 10
_FIRST_PAUSE, _LONGEST_PAUSE = 0.2, 30.0


@dataclass
class SupervisedProcess:
    name: str
    argv: Sequence[str]
    stdin: bytes = field(default=b"", repr=False)
    env: Mapping[str, str] | None = field(default=None, repr=False)
    cwd: Path | None = None
    output: IO[bytes] | None = None
    pass_fds: Sequence[int] = ()
    drain_seconds: float = 0  # how long it may take over SIGTERM, beyond what any process gets
    exits: int = field(default=0, init=False)

    async def __aenter__(self) -> Self:
        await self._start()
        self._supervisor = asyncio.create_task(self._supervise())
        return self

    async def __aexit__(self, failure: object, *_: object) -> None:
        await self.stop(drain=failure is None)

    async def stop(self, *, drain: bool = True) -> None:
        """Send SIGTERM, then SIGINT once its time is up or this is cancelled, and then SIGKILL."""
        self._supervisor.cancel()
        await asyncio.wait([self._supervisor])
        try:
            await self._send(signal.SIGTERM, (self.drain_seconds if drain else 0) + _SECONDS_TO_STOP)
        finally:
            await self._send(signal.SIGINT, _SECONDS_TO_STOP)
            await self._send(signal.SIGKILL, None)
            await self._reap()

    async def _send(self, number: signal.Signals, seconds: float | None) -> None:
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError, TimeoutError):
                self._process.send_signal(number)
                async with asyncio.timeout(seconds):
                    await self._process.wait()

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
        try:
            self._lifeline = await asyncio.create_subprocess_exec(
                *_LIFELINE, str(self._process.pid), stdin=asyncio.subprocess.PIPE, env={}, start_new_session=True
            )
        except (asyncio.CancelledError, OSError):  # nothing else would ever end it
            await self._send(signal.SIGKILL, None)
            raise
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
