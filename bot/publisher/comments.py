"""Comments that are safe to post again: each ends in a hidden marker with its name, which is looked for first."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from bot.github.client import GitHubApp, RepoClient, timestamp
from bot.store.comment_index import CommentIndex, CommentKind, PostedComment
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
    """The name of the comment that says how a run ended."""
    return f"end-{number}-{occasion}"


def since(moment: datetime) -> str:
    """The `since` for a listing that must hold all that was written after this moment of our own clock."""
    return timestamp(moment - CLOCK_SLACK)


@dataclass(frozen=True)
class Comments:
    """Arcus's comments in one repository."""

    index: CommentIndex
    github: GitHubApp
    redact: Callable[[str], str]
    installed: InstalledRepository

    @property
    def client(self) -> RepoClient:
        return self.github.client(self.installed)

    def prepare(self, text: str) -> str:
        """The text with secrets removed, and with commands spelled as this repository requires."""
        return self.redact(with_prefix(text) if self.installed.require_prefix else text)

    def body(self, name: str, text: str, link: str | None = None) -> str:
        """A comment's body. If the text has to be shortened, it points to `link` for the rest."""
        return f"{shorten_markdown(self.prepare(text), MAX_BODY_BYTES, link)}\n\n{marker(name)}"

    async def own(self, thread: int, kind: CommentKind = "issues") -> dict[str, PostedComment]:
        """Arcus's comments on a thread, by name. Anyone can type a marker, so the author is checked too."""
        key, started = self._key(thread), datetime.now(UTC)
        indexed = await self.index.load(key, kind)
        login = (await self.github.identity()).login
        new: dict[str, PostedComment] = {}
        for comment in await self.client.list(f"{kind}/{thread}/comments", since=indexed.read_up_to):
            if (comment["user"] or {}).get("login") == login and (found := _MARKER.search(comment["body"][-300:])):
                new.setdefault(found[1], PostedComment.model_validate(comment))
        await self.index.add(key, kind, new, since(started))
        return indexed.by_marker | new

    async def find(self, thread: int, name: str) -> PostedComment | None:
        return (await self.own(thread)).get(name)

    async def forget(self, thread: int, name: str) -> None:
        """Take a comment that someone has deleted out of the index."""
        await self.index.remove(self._key(thread), "issues", name)

    async def post(self, thread: int, name: str, text: str, link: str | None = None) -> PostedComment:
        posted = await self.client.write("POST", f"issues/{thread}/comments", {"body": self.body(name, text, link)})
        return PostedComment.model_validate(posted)

    async def post_once(self, thread: int, name: str, text: str, link: str | None = None) -> PostedComment:
        return await self.find(thread, name) or await self.post(thread, name, text, link)

    def _key(self, thread: int) -> ThreadKey:
        return ThreadKey(self.installed.repository.id, thread)
