"""Events between the ingress and the router: a Redis stream, which an event leaves only once it has been handled."""

import asyncio
import contextlib
import uuid
from collections.abc import Awaitable, Callable
from functools import partial
from weakref import WeakValueDictionary

import orjson
import structlog
from redis.asyncio import Redis
from redis.exceptions import RedisError, ResponseError

from handlers.events import Payload
from stages.toolkit.base.formats import FORMAT, NewerFormat, refuse_newer

log = structlog.get_logger()

STREAM = "arcus:inbox"
_GROUP = "routers"
_SEEN_SECONDS = 7 * 24 * 3600  # as long as GitHub offers to redeliver
_BLOCK_MS = 2000
_ABANDONED_MS = 6000  # a claim this old is a dead reader's
_FORGOTTEN_MS = 24 * 3600 * 1000

Entry = tuple[bytes, dict[bytes, bytes]]

# KEYS: the stream, then one key per delivery. ARGV: the format, how long to remember, then one event per delivery.
_ADD = """
for i = 2, #KEYS do
  if redis.call('EXISTS', KEYS[i]) == 0 then
    redis.call('XADD', KEYS[1], '*', 'format', ARGV[1], 'event', ARGV[i + 1])
    redis.call('SET', KEYS[i], 1, 'EX', ARGV[2])
  end
end
"""


class InboxWriter:
    """Deliveries that come while one write is on its way to disk share the next."""

    def __init__(self, redis: Redis) -> None:
        self._add = redis.register_script(_ADD)
        self._batch: dict[str, bytes] = {}
        self._next_write: asyncio.Task[None] | None = None
        self._writing = asyncio.Lock()

    async def add(self, delivery: str, event: Payload) -> None:
        """Returns once the event is stored, or is known to have been. Raises RedisError or TimeoutError."""
        self._batch[f"arcus:seen:{delivery}"] = orjson.dumps(event)
        if self._next_write is None:
            self._next_write = asyncio.create_task(self._write())
        await asyncio.shield(self._next_write)

    async def _write(self) -> None:
        async with self._writing:
            batch, self._batch, self._next_write = self._batch, {}, None
            async with asyncio.timeout(4):  # GitHub waits ten seconds, and one write may be ahead of this one
                await self._add(keys=[STREAM, *batch], args=[FORMAT, _SEEN_SECONDS, *batch.values()])


class InboxReader:
    """Hands each event to `handle` at least once: side by side, but those about one issue in the order they came."""

    def __init__(self, redis: Redis, handle: Callable[[Payload], Awaitable[None]], limit: int) -> None:
        self._redis, self._handle, self._limit = redis, handle, limit
        self._name = uuid.uuid4().hex
        self._held: dict[bytes, asyncio.Task[None]] = {}
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def read(self) -> None:
        """Never returns. If Redis fails it raises, and can be called again; events under way go on meanwhile."""
        try:
            await self._redis.xgroup_create(STREAM, _GROUP, id="0", mkstream=True)
        except ResponseError as error:
            if "BUSYGROUP" not in str(error):
                raise
        for reader in await self._redis.xinfo_consumers(STREAM, _GROUP):
            if reader["idle"] > _FORGOTTEN_MS and not reader["pending"]:
                await self._redis.xgroup_delconsumer(STREAM, _GROUP, reader["name"])
        while True:
            if (room := self._limit - len(self._held)) > 0:
                self._take(await self._abandoned(room) or await self._new(room))
            else:
                await asyncio.wait(self.under_way(), return_when=asyncio.FIRST_COMPLETED)

    def under_way(self) -> list[asyncio.Task[None]]:
        return list(self._held.values())

    async def renew_claims(self) -> None:
        """To be called every two seconds."""
        if self._held:
            await self._redis.xclaim(STREAM, _GROUP, self._name, 0, list(self._held), justid=True)

    async def _abandoned(self, count: int) -> list[Entry]:
        claimed = await self._redis.xautoclaim(STREAM, _GROUP, self._name, _ABANDONED_MS, count=count)
        return list(claimed[1])

    async def _new(self, count: int) -> list[Entry]:
        streams = await self._redis.xreadgroup(_GROUP, self._name, {STREAM: ">"}, count, block=_BLOCK_MS)
        return [entry for _, entries in streams for entry in entries]

    def _take(self, entries: list[Entry]) -> None:
        for entry, fields in entries:
            if fields and entry not in self._held:
                self._held[entry] = asyncio.create_task(self._finish(entry, fields))
                self._held[entry].add_done_callback(partial(self._held.pop, entry))

    async def _finish(self, entry: bytes, fields: dict[bytes, bytes]) -> None:
        """An entry that is not acknowledged is taken again once its claim is old."""
        try:
            refuse_newer(int(fields[b"format"]))
        except NewerFormat as error:
            log.error("event left to a newer Arcus", cause=str(error))
            return
        event = orjson.loads(fields[b"event"])
        repository, subject = event.get("repository") or {}, event.get("pull_request") or event.get("issue") or {}
        turn = self._turns.setdefault(f"{repository.get('id')}#{subject.get('number')}", asyncio.Lock())
        with contextlib.suppress(RedisError):  # the reading loop logs an outage
            async with turn:
                await self._handle(event)
            async with self._redis.pipeline() as done:
                done.xack(STREAM, _GROUP, entry)
                done.xdel(STREAM, entry)
                await done.execute()
