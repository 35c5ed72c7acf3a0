"""The server's end of the pages. A child process makes them, so that no page costs a webhook time or memory."""

import asyncio
import sys
from collections.abc import Mapping
from contextlib import AsyncExitStack, closing, suppress
from typing import Self

from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from bot.base.process.children import Child
from bot.base.process.serving import bind

MAX_FORM_BYTES = 64 * 1024
PAGE_SECONDS = 120
_OF_ONE_HOP = {b"connection", b"content-length", b"transfer-encoding", b"expect", b"upgrade"}
_TOO_LARGE = PlainTextResponse(f"The form is larger than {MAX_FORM_BYTES // 1024} kB. Webhooks go to /webhook.", 413)
_NO_ANSWER = PlainTextResponse("The process that makes the pages did not answer. Reload, or see the server's log.", 502)


class Pages:
    """An ASGI app. Its child is started by the first request, which waits for it on a port that is already open."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._parts = AsyncExitStack()
        self._started: asyncio.Task[Child] | None = None

    async def __aenter__(self) -> Self:
        self._listener = self._parts.enter_context(bind())
        self._listener.listen()
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._started:
            await asyncio.wait([self._started])
        await self._parts.aclose()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(ClientDisconnect):
            if refusal := await self._forward(Request(scope, receive), send):
                await refusal(scope, receive, send)

    async def _forward(self, request: Request, send: Send) -> Response | None:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_FORM_BYTES:
                return _TOO_LARGE
        await self._start()
        reader, writer = await asyncio.open_connection(*self._listener.getsockname())
        with closing(writer):
            writer.write(_request(request.scope, bytes(body)))
            try:
                head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), PAGE_SECONDS)
            except (TimeoutError, ConnectionError, asyncio.IncompleteReadError):
                return _NO_ANSWER
            await _relay(head, reader, send)
        return None

    async def _start(self) -> None:
        if self._started is None:
            port = self._listener.fileno()
            command = [sys.executable, "-P", "-m", "bot.server.dashboard", str(port)]
            child = Child("pages", command, env=self._environment, pass_fds=[port])
            self._started = asyncio.create_task(self._parts.enter_async_context(child))
        await asyncio.shield(self._started)


def _request(scope: Scope, body: bytes) -> bytes:
    target = scope["raw_path"] + (b"?" + scope["query_string"] if scope["query_string"] else b"")
    headers = [b"%b: %b" % (name, value) for name, value in scope["headers"] if name not in _OF_ONE_HOP]
    line = b"%b %b HTTP/1.1" % (scope["method"].encode(), target)
    return b"\r\n".join([line, *headers, b"connection: close", b"content-length: %d" % len(body), b"", body])


async def _relay(head: bytes, body: asyncio.StreamReader, send: Send) -> None:
    status, *lines = head.removesuffix(b"\r\n\r\n").split(b"\r\n")
    headers = [line.split(b": ", 1) for line in lines if not line.lower().startswith((b"connection:", b"date:"))]
    await send({"type": "http.response.start", "status": int(status.split()[1]), "headers": headers})
    while chunk := await body.read(2**16):
        await send({"type": "http.response.body", "body": chunk, "more_body": True})
    await send({"type": "http.response.body"})
