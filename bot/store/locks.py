"""Work that stops when the right to do it is lost."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from redis.asyncio import Redis
from redis.exceptions import LockError, RedisError

T = TypeVar("T")

RENEWAL_SECONDS = 0.5  # also how soon a revoked lease ends its agent
RELEASE_SECONDS = 5


class Lost(Exception):
    """The lease or the lock is someone else's now."""


async def while_held(work: Coroutine[Any, Any, T], renew: Callable[[], Awaitable[bool]]) -> T:
    task = asyncio.ensure_future(work)
    try:
        while not (await asyncio.wait([task], timeout=RENEWAL_SECONDS))[0]:
            # Paid work goes on through a Redis restart. Whether it still counts is checked when it is handed in.
            with contextlib.suppress(RedisError):
                if not await renew():
                    raise Lost
        return task.result()
    finally:
        task.cancel()
        await asyncio.wait([task])


async def exclusively(redis: Redis, name: str, seconds: float, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """Raises `Lost` if another holds the lock."""
    lock = redis.lock(name, timeout=seconds, thread_local=False)
    if not await lock.acquire(blocking=False):
        raise Lost

    async def renew() -> bool:
        try:
            return bool(await lock.reacquire())
        except LockError:
            return False

    try:
        return await while_held(work(), renew)
    finally:
        # It lapses, and a stop must not wait for a Redis that is gone.
        with contextlib.suppress(LockError, TimeoutError):
            async with asyncio.timeout(RELEASE_SECONDS):
                await lock.release()
