"""A server outside the sandbox that a command inside can reach, at one port of its loopback."""

import asyncio
import socket
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

MAX_CONNECTIONS = 256  # Each costs the worker two descriptors.


class OutsideServer(ABC):
    @abstractmethod
    def environment(self, port: int) -> dict[str, str]:
        """Return the variables that tell the command where the server is."""

    @abstractmethod
    async def _handle(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None: ...

    @asynccontextmanager
    async def serving(self, listener: socket.socket) -> AsyncIterator[None]:
        connections: set[asyncio.Task[None]] = set()

        def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            if len(connections) >= MAX_CONNECTIONS:
                writer.write(b"HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
                writer.close()
                return
            connections.add(task := asyncio.create_task(self._handle(reader, writer)))
            task.add_done_callback(connections.discard)

        with closing(await asyncio.start_server(accept, sock=listener)):
            try:
                yield
            finally:
                for task in connections:
                    task.cancel()
                await asyncio.gather(*connections, return_exceptions=True)
