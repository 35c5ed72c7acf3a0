"""Comments that are safe to write again: each ends in a hidden marker, which is looked for first."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from pydantic import BaseModel

from bot.base.json_object import Json
from bot.github.client import RepoClient, stamp
from bot.services.service import Service
from bot.store.keys import ThreadKey
from bot.store.runs import InstalledRepository
from handlers.commands.table import with_prefix
from stages.toolkit.base.untrusted import shorten_markdown

MAX_BODY_BYTES = 60_000
CLOCK_SLACK = timedelta(minutes=10)  # with a clock that is further off, the App cannot sign in
INDEX_KEPT = timedelta(days=30)

Kind = Literal["issues", "pulls"]  # the conversation, or the comments on lines

_MARKER = re.compile(r"<!-- arcus:(\S+) -->\s*\Z")
_READ_UP_TO = " read up to"  # no marker's name has a space


def marker(name: str) -> str:
    return f"<!-- arcus:{name} -->"


def ending_name(number: int, occasion: int | str) -> str:
    return f"end-{number}-{occasion}"


def since(moment: datetime) -> str:
    """For a listing that must hold all that was written after this moment of our own clock."""
    return stamp(moment - CLOCK_SLACK)


class Posted(BaseModel):
    id: int
    created_at: datetime


@dataclass(frozen=True)
class Comments:
    """Redis keeps an index of each thread's markers, so a long thread is read once. Losing it costs only requests."""

    service: Service
    home: InstalledRepository

    @property
    def client(self) -> RepoClient:
        return self.service.client(self.home)

    def worded(self, text: str) -> str:
        return self.service.redact(with_prefix(text) if self.home.require_prefix else text)

    def body(self, name: str, text: str, link: str | None = None) -> str:
        return f"{shorten_markdown(self.worded(text), MAX_BODY_BYTES, link)}\n\n{marker(name)}"

    async def own(self, thread: int, kind: Kind = "issues") -> dict[str, Posted]:
        """By their markers' names. Anyone can type a marker, so only those in Arcus's own comments count."""
        redis: Any = self.service.redis
        key, started = self._index(thread, kind), datetime.now(UTC)
        index = {name.decode(): value.decode() for name, value in (await redis.hgetall(key)).items()}
        login = (await self.service.github.identity()).login
        fresh: dict[str, str] = {}
        for comment in await self.client.list(f"{kind}/{thread}/comments", since=index.pop(_READ_UP_TO, None)):
            if (comment["user"] or {}).get("login") == login and (found := _MARKER.search(comment["body"][-300:])):
                fresh.setdefault(found[1], Posted.model_validate(comment).model_dump_json())
        async with redis.pipeline() as pipe:
            await pipe.hset(key, mapping=fresh | {_READ_UP_TO: since(started)}).expire(key, INDEX_KEPT).execute()
        return {name: Posted.model_validate_json(value) for name, value in (index | fresh).items()}

    async def find(self, thread: int, name: str) -> Posted | None:
        return (await self.own(thread)).get(name)

    async def forget(self, thread: int, name: str) -> None:
        """Someone has deleted it."""
        redis: Any = self.service.redis
        await redis.hdel(self._index(thread, "issues"), name)

    async def post(self, thread: int, name: str, text: str, link: str | None = None) -> Posted:
        made: Json = await self.client.write("POST", f"issues/{thread}/comments", {"body": self.body(name, text, link)})
        return Posted.model_validate(made)

    async def post_once(self, thread: int, name: str, text: str, link: str | None = None) -> Posted:
        return await self.find(thread, name) or await self.post(thread, name, text, link)

    def _index(self, thread: int, kind: Kind) -> str:
        return ThreadKey(self.home.repository.id, thread).key(f"markers:{kind}")
