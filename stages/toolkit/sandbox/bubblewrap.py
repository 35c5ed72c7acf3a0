"""The sandbox made of Linux namespaces: its own mounts, processes and loopback."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from stages.toolkit.sandbox.access import Launch, SandboxAccess, inside
from stages.toolkit.sandbox.outside_server import OutsideServer

NOBODY = "65534"
SERVER_PORT = 3128


class Bubblewrap:
    name = "bubblewrap"
    isolates = True

    def __init__(self, program: str) -> None:
        self.program = program

    def confine(self, argv: list[str], access: SandboxAccess) -> list[str]:
        return [self.program, *_options(access), "--", *argv]

    @asynccontextmanager
    async def connect(self, argv: list[str], access: SandboxAccess, server: OutsideServer) -> AsyncIterator[Launch]:
        # The listening socket is opened on the sandbox's loopback and passed out to us, so nothing relays inside.
        ours, theirs = socket.socketpair()
        with ours, theirs:
            serving = asyncio.create_task(_serve(ours, server))
            try:
                listen = inside("listen.py", str(theirs.fileno()), str(SERVER_PORT))
                yield Launch(
                    self.confine([*listen, *argv], access), (theirs.fileno(),), server.environment(SERVER_PORT)
                )
            finally:
                serving.cancel()
                await asyncio.wait([serving])


def _options(access: SandboxAccess) -> list[str]:
    options = ["--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--hostname", "localhost"]
    if os.geteuid() == 0:  # PostgreSQL, among others, refuses to run as root.
        options += ["--uid", NOBODY, "--gid", NOBODY]
    options += ["--proc", "/proc", "--dev", "/dev"]
    options += ["--bind", str(access.tmp), "/tmp"] if access.tmp else ["--tmpfs", "/tmp"]
    for flag, paths in (("--ro-bind-try", access.read), ("--bind", access.write), ("--ro-bind", access.protect)):
        for path in paths:
            options += [flag, str(path), str(path)]
    for path in access.blank:
        options += ["--tmpfs", str(path)]
    return [*options, "--remount-ro", "/", "--chdir", str(access.cwd)]


async def _serve(channel: socket.socket, server: OutsideServer) -> None:
    """Receive the listening socket from `listen.py`, and serve on it until cancelled."""
    loop = asyncio.get_running_loop()
    handed_out = asyncio.Event()
    loop.add_reader(channel, handed_out.set)
    try:
        await handed_out.wait()
    finally:
        loop.remove_reader(channel)
    _, [descriptor], _, _ = socket.recv_fds(channel, 1, 1)
    async with server.serving(socket.socket(fileno=descriptor)):
        await asyncio.Future()
