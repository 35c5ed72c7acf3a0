"""The inbox: a Redis stream of events from GitHub. An event stays in it until a worker has handled it."""

import asyncio
import contextlib
import uuid
from collections.abc import Awaitable, Callable
from functools import partial
from weakref import WeakValueDictionary

import orjson
import structlog
from redis.exceptions import RedisError, ResponseError

from bot.base.durations import DAY
from bot.store.commands import Redis, StreamEntry
from stages.toolkit.base.formats import FORMAT, NewerFormat, refuse_newer
from stages.toolkit.base.json_object import Json

log = structlog.get_logger()

STREAM = "arcus:inbox"
_GROUP = "routers"
_SEEN_SECONDS = 7 * DAY  # as long as GitHub offers to redeliver
_WRITE_SECONDS = 4  # GitHub waits ten seconds, and one write may be ahead of this one
_BLOCK_MS = 2000
_ABANDONED_MS = 6000  # an event whose claim is this old was taken by a reader that has died
_FORGOTTEN_MS = DAY * 1000  # a reader that has been idle this long is removed from the group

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
    """Adds events. Those that arrive while one write is on its way to disk share the next write."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._add = redis.register_script(_ADD)
        self._batch: dict[str, bytes] = {}
        self._next_write: asyncio.Task[None] | None = None
        self._writing = asyncio.Lock()

    async def add(self, delivery: str, event: Json) -> None:
        """Store the event, unless this delivery was stored before. Raises `StoreError` or `TimeoutError`."""
        self._batch[f"arcus:seen:{delivery}"] = orjson.dumps(event)
        if self._next_write is None:
            self._next_write = asyncio.create_task(self._write())
        await asyncio.shield(self._next_write)

    async def is_available(self) -> bool:
        """Whether Redis answers soon enough for a delivery to be stored."""
        try:
            async with asyncio.timeout(_WRITE_SECONDS):
                return await self._redis.ping()
        except (RedisError, TimeoutError):
            return False

    async def _write(self) -> None:
        async with self._writing:
            batch, self._batch, self._next_write = self._batch, {}, None
            async with asyncio.timeout(_WRITE_SECONDS):
                await self._add([STREAM, *batch], [FORMAT, _SEEN_SECONDS, *batch.values()])


class InboxReader:
    """Hands each event to `handle` at least once. Events are handled concurrently, but one issue's in order."""

    def __init__(self, redis: Redis, handle: Callable[[Json], Awaitable[None]], limit: int) -> None:
        self._redis, self._handle, self._limit = redis, handle, limit
        self._name = uuid.uuid4().hex
        self._held: dict[bytes, asyncio.Task[None]] = {}
        self._issue_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def read(self) -> None:
        """Read events for ever. If Redis fails this raises and can be called again; events under way go on."""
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
                self._start(await self._abandoned(room) or await self._new(room))
            else:
                await asyncio.wait(self.under_way(), return_when=asyncio.FIRST_COMPLETED)

    def under_way(self) -> list[asyncio.Task[None]]:
        return list(self._held.values())

    async def renew_claims(self) -> None:
        """Keep other readers from taking the events under way. Call it every two seconds."""
        if self._held:
            await self._redis.xclaim(STREAM, _GROUP, self._name, 0, list(self._held), justid=True)

    async def _abandoned(self, count: int) -> list[StreamEntry]:
        reply = await self._redis.xautoclaim(STREAM, _GROUP, self._name, _ABANDONED_MS, count=count)
        return reply[1]

    async def _new(self, count: int) -> list[StreamEntry]:
        streams = await self._redis.xreadgroup(_GROUP, self._name, {STREAM: ">"}, count, block=_BLOCK_MS)
        return [entry for _, entries in streams for entry in entries]

    def _start(self, entries: list[StreamEntry]) -> None:
        for entry, fields in entries:
            if fields and entry not in self._held:
                self._held[entry] = asyncio.create_task(self._process(entry, fields))
                self._held[entry].add_done_callback(partial(self._held.pop, entry))

    async def _process(self, entry: bytes, fields: dict[bytes, bytes]) -> None:
        """Handle an entry and remove it. One that is not removed is taken again once its claim is old."""
        try:
            refuse_newer(int(fields[b"format"]))
        except NewerFormat as error:
            log.error("event left to a newer Arcus", cause=str(error))
            return
        event = orjson.loads(fields[b"event"])
        repository = event.get("repository") or {}
        subject = event.get("pull_request") or event.get("issue") or {}
        issue_lock = self._issue_locks.setdefault(f"{repository.get('id')}#{subject.get('number')}", asyncio.Lock())
        with contextlib.suppress(RedisError):  # the reading loop logs an outage
            async with issue_lock:
                await self._handle(event)
            async with self._redis.pipeline() as done:
                done.xack(STREAM, _GROUP, entry)
                done.xdel(STREAM, entry)
                await done.execute()
