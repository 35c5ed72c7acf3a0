"""Webhooks per second through the real ingress, beside a bare Starlette endpoint; and the queue's pick-up time.

Run: .venv/bin/python benchmarks/ingress.py
"""

import asyncio
import hmac
import itertools
import multiprocessing
import re
import socket
import statistics
import tempfile
import time
from pathlib import Path

import orjson
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from bot.inbox import STREAM
from bot.ingress import create_app
from bot.queue import Queue, work
from bot.redis_server import connect, private_redis

SECRET, CONNECTIONS, SECONDS = "benchmark", 32, 4
BODY = orjson.dumps(
    {
        "action": "created",
        "installation": {"id": 1},
        "sender": {"login": "maintainer", "type": "User"},
        "issue": {"number": 1, "labels": []},
        "comment": {"id": 1, "body": "/approve"},
        "repository": {"id": 1} | {f"link_{n}_url": f"https://example.com/{'x' * 40}/{n}" for n in range(150)},
    }
)


def serve(address: socket.socket, redis_url: str | None) -> None:
    async def bare(request: Request) -> Response:
        await request.body()
        return Response("Ignored.", 202)

    app = Starlette(routes=[Route("/webhook", bare, methods=["POST"])])
    if redis_url:
        app = create_app(SECRET, connect(redis_url))
    uvicorn.Server(uvicorn.Config(app, log_level="error", proxy_headers=False)).run([address])


async def deliveries(redis_url: str | None) -> int:
    """How many distinct deliveries were accepted in SECONDS."""
    head = (
        f"POST /webhook HTTP/1.1\r\nHost: arcus\r\nContent-Length: {len(BODY)}\r\nX-GitHub-Event: issue_comment\r\n"
        f"X-Hub-Signature-256: sha256={hmac.digest(SECRET.encode(), BODY, 'sha256').hex()}\r\nX-GitHub-Delivery: "
    ).encode()
    numbers = itertools.count()

    async def send(until: float) -> int:
        reader, writer = await asyncio.open_connection(*address.getsockname())
        sent = 0
        while sent == 0 or time.monotonic() < until:
            writer.write(b"%b%d\r\n\r\n%b" % (head, next(numbers), BODY))
            answer = await reader.readuntil(b"\r\n\r\n")
            length = re.search(rb"content-length: (\d+)", answer)
            assert length and answer.startswith(b"HTTP/1.1 202"), answer
            await reader.readexactly(int(length[1]))
            sent += 1
        writer.close()
        return sent

    with socket.create_server(("127.0.0.1", 0)) as address:
        server = multiprocessing.get_context("spawn").Process(target=serve, args=(address, redis_url))
        server.start()
        try:
            await send(until=0)
            end = time.monotonic() + SECONDS
            return sum(await asyncio.gather(*(send(end) for _ in range(CONNECTIONS))))
        finally:
            server.terminate()
            server.join()


async def queue(redis_url: str) -> None:
    started: asyncio.Queue[float] = asyncio.Queue()
    stop, waits = asyncio.Event(), []

    async def job() -> None:
        started.put_nowait(time.perf_counter())

    limits = {"route": 8, "step": 8, "publish": 8}
    worker = asyncio.create_task(work(redis_url, dict.fromkeys(limits, job), limits, stop))
    async with connect(redis_url) as redis:
        for _ in range(100):
            await asyncio.sleep(0.02)
            queued = time.perf_counter()
            await Queue(redis).enqueue("step")
            waits.append((await started.get() - queued) * 1000)
    before = time.process_time()
    await asyncio.sleep(SECONDS)
    print(f"pick-up: median {statistics.median(waits):.1f} ms, slowest {max(waits):.1f} ms")
    print(f"idle worker: {(time.process_time() - before) / SECONDS:.1%} of a core")
    stop.set()
    await worker


async def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        async with private_redis(Path(folder)) as url, connect(url) as redis:
            await queue(url)
            bare, stored = await deliveries(None), await deliveries(url)
            assert await redis.xlen(STREAM) == stored + 1
    print(f"bare endpoint: {bare / SECONDS:,.0f}/s, {len(BODY) // 1000} kB each, {CONNECTIONS} connections")
    print(f"verified and stored: {stored / SECONDS:,.0f}/s, {stored / bare:.2f} of that")


if __name__ == "__main__":
    asyncio.run(main())
