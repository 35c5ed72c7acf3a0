"""Connects to Redis."""

import socket
from functools import partial
from typing import Any, cast

import redis.asyncio
from redis.asyncio import ConnectionPool
from redis.asyncio.connection import AbstractConnection
from redis.asyncio.retry import Retry
from redis.backoff import ConstantBackoff
from redis.exceptions import ConnectionError
from redis.exceptions import TimeoutError as RedisTimeout

from bot.store.commands import Redis


def connect(url: str) -> Redis:
    """A client that connects when first used, and again after Redis has restarted. Replies are bytes."""
    return _client(ConnectionPool.from_url(url, **_socket_options(url)))


def connect_patiently(url: str) -> Redis:
    """A client whose commands wait out an outage, so that paid work does not fail. A write may be made twice."""
    retry = {"retry": Retry(ConstantBackoff(0.2), retries=-1), "retry_on_error": [ConnectionError, RedisTimeout]}
    return _client(_PatientPool.from_url(url, **_socket_options(url), **retry))


def _client(pool: ConnectionPool) -> Redis:
    return cast(Redis, redis.asyncio.Redis.from_pool(pool))


class _PatientPool(ConnectionPool):
    async def ensure_connection(self, connection: AbstractConnection) -> None:
        """redis-py repeats a command, but not the connecting and logging in that come before it."""
        ensure = partial(super().ensure_connection, connection)
        await connection.retry.call_with_retry(ensure, lambda _: connection.disconnect())


def _socket_options(url: str) -> dict[str, Any]:
    """Have the kernel notice a dead server within about 20 seconds: a machine that is gone closes no socket."""
    wanted = {"TCP_KEEPIDLE": 5, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3, "TCP_USER_TIMEOUT": 20_000}
    known = {getattr(socket, name): value for name, value in wanted.items() if hasattr(socket, name)}
    keepalive = {} if url.startswith("unix:") else {"socket_keepalive": True, "socket_keepalive_options": known}
    return {"socket_connect_timeout": 5, **keepalive}
