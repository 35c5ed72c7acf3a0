"""Locks that all workers share, and work that is cancelled when its lock or lease is lost."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any, TypeVar

from redis.exceptions import LockError, RedisError

from bot.store.commands import Redis
from bot.store.ids import ThreadKey
from bot.store.keys import repository_key, thread_key
from bot.store.poll_schedule import poll_key

T = TypeVar("T")
Work = Callable[[], Coroutine[Any, Any, T]]

RENEWAL_SECONDS = 0.5  # also how soon a revoked lease ends its agent
RELEASE_SECONDS = 5


class LockLost(Exception):
    """Another worker holds the lock, or the step's lease."""


@dataclass(frozen=True)
class Locks:
    """Each method does its work under one lock. It raises `LockLost` if another worker has the lock, or takes it."""

    _redis: Redis
    _seconds: float

    async def publishing(self, thread: ThreadKey, work: Work[T]) -> T:
        return await exclusively(self._redis, thread_key(thread, "publisher"), self._seconds, work)

    async def sending_outbox(self, thread: ThreadKey, work: Work[T]) -> T:
        return await exclusively(self._redis, thread_key(thread, "sender"), self._seconds, work)

    async def restoring(self, repository_id: int, work: Work[T]) -> T:
        return await exclusively(self._redis, repository_key(repository_id, "restorer"), self._seconds, work)

    async def polling(self, poll: str, work: Work[T]) -> T:
        return await exclusively(self._redis, poll_key(poll, "lock"), self._seconds, work)


async def while_held(work: Coroutine[Any, Any, T], renew: Callable[[], Awaitable[bool]]) -> T:
    """Do the work, and call `renew` at intervals. If that answers False, cancel the work and raise `LockLost`."""
    task = asyncio.ensure_future(work)
    try:
        while True:
            await asyncio.wait([task], timeout=RENEWAL_SECONDS)
            if task.done():
                return task.result()
            # Paid work goes on through a Redis restart. Whether it still counts is checked when it is handed in.
            with contextlib.suppress(RedisError):
                if not await renew():
                    raise LockLost
    finally:
        task.cancel()
        await asyncio.wait([task])


async def exclusively(redis: Redis, key: str, seconds: float, work: Work[T]) -> T:
    """Do the work under a lock, which lapses after `seconds` if this worker dies."""
    lock = redis.lock(key, timeout=seconds, thread_local=False)
    if not await lock.acquire(blocking=False):
        raise LockLost

    async def renew() -> bool:
        try:
            return await lock.reacquire()
        except LockError:
            return False

    try:
        return await while_held(work(), renew)
    finally:
        # The lock lapses anyway, and a stop must not wait for a Redis that is gone.
        with contextlib.suppress(LockError, TimeoutError):
            async with asyncio.timeout(RELEASE_SECONDS):
                await lock.release()
