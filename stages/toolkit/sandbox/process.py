"""Runs one sandboxed command under limits on time, memory, output and disk, and leaves no process behind."""

import asyncio
import os
import shutil
import signal
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import Literal

from stages.toolkit.sandbox.access import Launch, Sandbox, SandboxAccess
from stages.toolkit.sandbox.outside_server import OutsideServer
from stages.toolkit.sandbox.usage import descendants_of, uses_more_memory

Limit = Literal["time", "memory", "output", "disk"]
# A function where the limit may become known while the command runs.
Seconds = float | Callable[[], float]

WATCH_SECONDS = 0.2
GRACE_SECONDS = 3


@dataclass(frozen=True)
class CommandLimits:
    seconds: Seconds = 1800
    memory_bytes: int = 4 << 30
    processes: int = 2048
    output_bytes: int = 256 << 20
    kept_bytes: int = 1 << 20
    free_disk_bytes: int = 128 << 20  # left for Redis, which may share the disk
    # A semaphore that caps how many commands run at once. Waiting for it does not count as the command's time.
    place: AbstractAsyncContextManager[object] = field(default_factory=nullcontext, compare=False)

    def allowed_seconds(self) -> float:
        return self.seconds() if callable(self.seconds) else self.seconds


@dataclass(frozen=True)
class Finished:
    """How a command ended. `output` is its stdout and stderr together."""

    exit_code: int
    output: str
    limit_hit: Limit | None = None
    seconds: float = 0

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and self.limit_hit is None

    @property
    def ending(self) -> str:
        return f"hit the limit on {self.limit_hit}" if self.limit_hit else f"exited with {self.exit_code}"


class OutputBuffer(asyncio.Protocol):
    """Keeps the head and the tail of a stream."""

    def __init__(self, kept_bytes: int) -> None:
        self.half = kept_bytes // 2
        self.head = bytearray()
        self.tail = bytearray()
        self.size = 0
        self.closed = asyncio.Event()

    def data_received(self, data: bytes) -> None:
        self.size += len(data)
        room = self.half - len(self.head)
        self.head += data[:room]
        self.tail += data[room:]
        del self.tail[: -self.half]

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()

    def text(self) -> str:
        missing = self.size - len(self.head) - len(self.tail)
        gap = f"\n[{missing} bytes left out]\n".encode() if missing else b""
        return (self.head + gap + self.tail).decode(errors="replace")


async def run_confined(
    sandbox: Sandbox,
    argv: list[str],
    access: SandboxAccess,
    env: Mapping[str, str],
    limits: CommandLimits,
    stdin: bytes = b"",
    server: OutsideServer | None = None,
) -> Finished:
    output = OutputBuffer(limits.kept_bytes)
    # `env` may hold LD_PRELOAD and the like, so it is set inside, not on the program that does the confining.
    command = ["/usr/bin/env", *(f"{name}={value}" for name, value in env.items()), *argv]
    launching: AbstractAsyncContextManager[Launch]
    if server:
        launching = sandbox.connect(command, access, server)
    else:
        launching = nullcontext(Launch(sandbox.confine(command, access)))
    async with limits.place, launching as launch:
        started = time.monotonic()
        read_end, write_end = os.pipe()
        pipe, _ = await asyncio.get_running_loop().connect_read_pipe(lambda: output, os.fdopen(read_end, "rb", 0))
        try:
            process = await _start(launch, access, stdin, write_end)
            try:
                limit_hit = await _watch(process, output, access, limits, started)
            finally:
                await _end(process, output)
        finally:
            pipe.close()
    status = await process.wait()
    if output.size > limits.output_bytes:
        limit_hit = "output"
    if status < 0:  # Killed by a signal, which a shell reports as 128 plus its number.
        status = 128 - status
    return Finished(status, output.text(), limit_hit, time.monotonic() - started)


async def _start(launch: Launch, access: SandboxAccess, stdin: bytes, write_end: int) -> asyncio.subprocess.Process:
    with tempfile.TemporaryFile() as source, os.fdopen(write_end, "wb") as sink:
        source.write(stdin)
        source.seek(0)
        return await asyncio.create_subprocess_exec(
            *launch.argv,
            cwd=access.cwd,
            env=launch.env,
            stdin=source,
            stdout=sink,
            stderr=sink,
            pass_fds=launch.descriptors,
            start_new_session=True,
        )


async def _watch(
    process: asyncio.subprocess.Process,
    output: OutputBuffer,
    access: SandboxAccess,
    limits: CommandLimits,
    started: float,
) -> Limit | None:
    """Wait until the command ends, or return the first limit that it passes."""
    free = 0
    while True:
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), WATCH_SECONDS)
        if process.returncode is not None:
            return None
        if time.monotonic() - started > limits.allowed_seconds():
            return "time"
        if output.size > limits.output_bytes:
            return "output"
        free_before, free = free, shutil.disk_usage(access.cwd).free
        if free < limits.free_disk_bytes and free < free_before:  # A disk that was full already is not its doing.
            return "disk"
        if await asyncio.to_thread(_uses_too_much, process.pid, access, limits):
            return "memory"


def _uses_too_much(pid: int, access: SandboxAccess, limits: CommandLimits) -> bool:
    processes = descendants_of(pid)
    return len(processes) > limits.processes or uses_more_memory(processes, access.in_memory, limits.memory_bytes)


async def _end(process: asyncio.subprocess.Process, output: OutputBuffer) -> None:
    """Stop the command and every process that it started, and read the rest of its output."""
    try:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.terminate()
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), GRACE_SECONDS)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    with suppress(TimeoutError):
        await asyncio.wait_for(output.closed.wait(), GRACE_SECONDS)
