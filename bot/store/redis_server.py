"""Reaching Redis, and running a private one for an operator who has none."""

import asyncio
import fcntl
import secrets
import shutil
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from redis.asyncio import ConnectionPool, Redis
from redis.asyncio.connection import AbstractConnection
from redis.asyncio.retry import Retry
from redis.backoff import ConstantBackoff
from redis.exceptions import ConnectionError, RedisError
from redis.exceptions import TimeoutError as RedisTimeout

from bot.base.process.children import Child
from stages.toolkit.base.formats import FORMAT, NewerFormat, refuse_newer

_CONFIG = """
bind 127.0.0.1
port {port}
requirepass {password}
appendonly yes
appendfsync always
save ""
loglevel warning
"""
FORMAT_KEY = "arcus:format"  # of the counters, sets and names, which have no room for a version of their own
_SECONDS_TO_HAND_OVER = 3  # the Redis of a server that was just killed takes a moment to follow it


class NoRedis(Exception):
    """Redis cannot be started or reached. The text says what to do."""


def connect(url: str) -> Redis:
    """A client that connects when first used, and again after Redis has restarted. Replies are bytes."""
    return Redis.from_pool(ConnectionPool.from_url(url, **_socket_options(url)))


def connect_patiently(url: str) -> Redis:
    """Its commands wait out an outage, so that no paid work fails for one. A write may be carried out twice."""
    retry = {"retry": Retry(ConstantBackoff(0.2), retries=-1), "retry_on_error": [ConnectionError, RedisTimeout]}
    return Redis.from_pool(_PatientPool.from_url(url, **_socket_options(url), **retry))


class _PatientPool(ConnectionPool):
    async def ensure_connection(self, connection: AbstractConnection) -> None:
        """redis-py repeats a command, but not the connecting and logging in that come before it."""
        ensure = partial(super().ensure_connection, connection)
        await connection.retry.call_with_retry(ensure, lambda _: connection.disconnect())


def _socket_options(url: str) -> dict[str, Any]:
    """A server whose machine is gone closes nothing, so the kernel is asked to notice within about 20 seconds."""
    wanted = {"TCP_KEEPIDLE": 5, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3, "TCP_USER_TIMEOUT": 20_000}
    known = {getattr(socket, name): value for name, value in wanted.items() if hasattr(socket, name)}
    keepalive = {} if url.startswith("unix:") else {"socket_keepalive": True, "socket_keepalive_options": known}
    return {"socket_connect_timeout": 5, **keepalive}


async def check_redis(url: str) -> None:
    async with connect(url) as redis:
        try:
            async with asyncio.timeout(10):
                await redis.set(FORMAT_KEY, FORMAT, nx=True)
                refuse_newer(int(await redis.get(FORMAT_KEY)))
        except NewerFormat as error:
            raise NoRedis(f"What is in Redis cannot be used. {error}") from None
        except (RedisError, TimeoutError) as error:
            cause = str(error) or "it does not answer"
            raise NoRedis(f"The Redis that ARCUS_REDIS_URL names cannot be used: {cause}") from None


@asynccontextmanager
async def private_redis(data_dir: Path) -> AsyncIterator[str]:
    """Run Redis on a folder, and give its URL. The URL stays good when Redis has to be started again."""
    program = shutil.which("redis-server") or shutil.which("valkey-server")
    if program is None:
        raise NoRedis(
            "Neither redis-server nor valkey-server is installed. Install one (`apt-get install redis-server` or "
            "`brew install redis`), or set ARCUS_REDIS_URL."
        )
    folder = data_dir / "redis"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (folder / "lock").open("ab")
    except OSError as error:
        raise NoRedis(f"Cannot write in {data_dir}: {error.strerror}. Set ARCUS_DATA_DIR to another folder.") from None

    with lock:
        await _take(lock, data_dir)
        # A port rather than a Unix socket: the sandbox blocks every port, and a socket's path may be only 100 bytes.
        port, password = _free_port(), secrets.token_hex(32)
        url = f"redis://:{password}@127.0.0.1:{port}/0"
        config = _CONFIG.format(port=port, password=password).encode()
        log_file = folder / "redis.log"
        with log_file.open("wb") as output:
            server = Child("redis", [program, "-"], config, env={}, cwd=folder, output=output, pass_fds=[lock.fileno()])
            async with server:
                await _wait_until_loaded(server, url, log_file)
                yield url


async def _take(lock: IO[bytes], data_dir: Path) -> None:
    for _ in range(_SECONDS_TO_HAND_OVER * 20):
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            await asyncio.sleep(0.05)
    raise NoRedis(
        f"Another `arcus serve` is using {data_dir}. Stop it, or set ARCUS_DATA_DIR to another folder. "
        "Several servers can share their work through ARCUS_REDIS_URL."
    )


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


async def _wait_until_loaded(server: Child, url: str, log_file: Path) -> None:
    async with connect(url) as redis:
        while server.exits < 2:  # the port may have been in passing use the first time
            try:
                await redis.ping()
            except RedisError:
                await asyncio.sleep(0.01)
            else:
                return
    last_line = log_file.read_text(errors="replace").strip().rpartition("\n")[2]
    raise NoRedis(f"Redis did not start: {last_line}\nIts log is {log_file}.")
