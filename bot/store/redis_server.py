"""Checks the operator's Redis server, or runs a private one for an operator who has none."""

import asyncio
import fcntl
import secrets
import shutil
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from redis.exceptions import RedisError, ResponseError

from bot.base.process.supervised import SupervisedProcess
from bot.store.connection import connect
from bot.store.errors import NoRedis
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


@dataclass(frozen=True)
class Durability:
    """The ways in which a Redis is set up to lose data."""

    lacks_append_only_file: bool = False
    evicts_keys: bool = False


async def read_durability(url: str) -> Durability:
    async with connect(url) as redis:
        try:
            info = await redis.info()
        except ResponseError:  # a hosted Redis may keep this to itself
            return Durability()
    evicts_keys = bool(info.get("maxmemory")) and info.get("maxmemory_policy") != "noeviction"
    return Durability(lacks_append_only_file=info.get("aof_enabled") == 0, evicts_keys=evicts_keys)


async def check_redis(url: str) -> None:
    """Raise `NoRedis` unless the server can be written to, and holds nothing of a newer format."""
    async with connect(url) as redis:
        try:
            async with asyncio.timeout(10):
                await redis.set(FORMAT_KEY, FORMAT, nx=True)
                refuse_newer(int(await redis.get(FORMAT_KEY) or FORMAT))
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
        await _lock_folder(lock, data_dir)
        # A port rather than a Unix socket: the sandbox blocks every port, and a socket's path may be only 100 bytes.
        port, password = _free_port(), secrets.token_hex(32)
        url = f"redis://:{password}@127.0.0.1:{port}/0"
        config = _CONFIG.format(port=port, password=password).encode()
        log_file = folder / "redis.log"
        with log_file.open("wb") as output:
            server = SupervisedProcess(
                "redis", [program, "-"], config, env={}, cwd=folder, output=output, pass_fds=[lock.fileno()]
            )
            async with server:
                await _wait_until_loaded(server, url, log_file)
                yield url


async def _lock_folder(lock: IO[bytes], data_dir: Path) -> None:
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


async def _wait_until_loaded(server: SupervisedProcess, url: str, log_file: Path) -> None:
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
