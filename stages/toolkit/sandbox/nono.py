"""The sandbox made with nono: Landlock on Linux, Seatbelt on macOS. It needs no privilege, and has no loopback."""

import json
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from stages.toolkit.sandbox.access import Launch, SandboxAccess, inside
from stages.toolkit.sandbox.outside_server import OutsideServer

DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/shm")


class Nono:
    name = "nono"
    isolates = False

    def __init__(self, package_folder: str, landlock: int) -> None:
        """`landlock` is the version of Landlock that the kernel has."""
        self.package_folder = package_folder
        self.landlock = landlock

    def confine(self, argv: list[str], access: SandboxAccess, port: int | None = None) -> list[str]:
        paths = {"read": [*access.read, "/proc"], "write": [*access.write, *DEVICES]}
        grants = {**paths, "port": port, "landlock": self.landlock}
        return inside("confine.py", self.package_folder, json.dumps(grants, default=str), *argv)

    @asynccontextmanager
    async def connect(self, argv: list[str], access: SandboxAccess, server: OutsideServer) -> AsyncIterator[Launch]:
        listener = socket.create_server(("127.0.0.1", 0))
        port = listener.getsockname()[1]
        async with server.serving(listener):
            yield Launch(self.confine(argv, access, port), env=server.environment(port))
