"""Serves HTTP inside a program that has other work to do. No other module imports uvicorn."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.types import ASGIApp

LOOPBACK = "127.0.0.1"


class _EmbeddedServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # they belong to the program, which stops its parts in order


def bind(port: int = 0, host: str = LOOPBACK) -> socket.socket:
    """Take a port, which refuses connections until it is served."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms for an ACK
    try:
        listener.bind((host.strip("[]"), port))
    except OSError:
        listener.close()
        raise
    return listener


def url_of(listener: socket.socket) -> str:
    """The URL at which a program on this machine reaches the listener."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@asynccontextmanager
async def serving(app: ASGIApp, listener: socket.socket, grace_seconds: int = 1) -> AsyncIterator[str]:
    """Serve the app and yield its URL. The listener stays open afterwards, so that another app can take it over."""
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,  # longer than a client keeps a connection, so that none is closed under a request
        timeout_graceful_shutdown=grace_seconds,
    )
    server = _EmbeddedServer(config)
    listener.listen(config.backlog)
    running = asyncio.create_task(server.serve([listener.dup()]))
    try:
        yield url_of(listener)
    finally:
        server.should_exit = True
        await running


@asynccontextmanager
async def serve_on_loopback(app: ASGIApp, port: int = 0) -> AsyncIterator[str]:
    with bind(port) as listener:
        async with serving(app, listener) as url:
            yield url
