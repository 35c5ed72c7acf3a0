"""Comments that are safe to write again: each ends in a hidden marker, which is looked for first."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from bot.base.json_object import Json
from bot.github.client import RepoClient, stamp
from bot.services.service import Service
from bot.store.comment_index import CommentKind, PostedComment
from bot.store.ids import ThreadKey
from bot.store.repositories import InstalledRepository
from handlers.commands.table import with_prefix
from stages.toolkit.base.untrusted import shorten_markdown

MAX_BODY_BYTES = 60_000
CLOCK_SLACK = timedelta(minutes=10)  # with a clock that is further off, the App cannot sign in

_MARKER = re.compile(r"<!-- arcus:(\S+) -->\s*\Z")


def marker(name: str) -> str:
    return f"<!-- arcus:{name} -->"


def ending_name(number: int, occasion: int | str) -> str:
    return f"end-{number}-{occasion}"


def since(moment: datetime) -> str:
    """For a listing that must hold all that was written after this moment of our own clock."""
    return stamp(moment - CLOCK_SLACK)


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

    async def own(self, thread: int, kind: CommentKind = "issues") -> dict[str, PostedComment]:
        """By their markers' names. Anyone can type a marker, so only those in Arcus's own comments count."""
        key, started = ThreadKey(self.home.repository.id, thread), datetime.now(UTC)
        index = await self.service.store.comment_index.load(key, kind)
        login = (await self.service.github.identity()).login
        fresh: dict[str, PostedComment] = {}
        for comment in await self.client.list(f"{kind}/{thread}/comments", since=index.read_up_to):
            if (comment["user"] or {}).get("login") == login and (found := _MARKER.search(comment["body"][-300:])):
                fresh.setdefault(found[1], PostedComment.model_validate(comment))
        await self.service.store.comment_index.add(key, kind, fresh, since(started))
        return index.by_marker | fresh

    async def find(self, thread: int, name: str) -> PostedComment | None:
        return (await self.own(thread)).get(name)

    async def forget(self, thread: int, name: str) -> None:
        """Someone has deleted it."""
        await self.service.store.comment_index.remove(ThreadKey(self.home.repository.id, thread), "issues", name)

    async def post(self, thread: int, name: str, text: str, link: str | None = None) -> PostedComment:
        made: Json = await self.client.write("POST", f"issues/{thread}/comments", {"body": self.body(name, text, link)})
        return PostedComment.model_validate(made)

    async def post_once(self, thread: int, name: str, text: str, link: str | None = None) -> PostedComment:
        return await self.find(thread, name) or await self.post(thread, name, text, link)
