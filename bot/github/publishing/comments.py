"""Comments that are safe to write again: each ends in a hidden marker, which is looked for first."""

from dataclasses import dataclass

from bot.github.client import RepoClient
from bot.jobs.service import Service
from bot.json_object import Json
from bot.store.runs import Home
from handlers.commands import with_prefix
from stages.untrusted import shorten

MAX_BODY_BYTES = 60_000


def marker(name: str) -> str:
    return f"<!-- arcus:{name} -->"


@dataclass(frozen=True)
class Comments:
    service: Service
    home: Home

    @property
    def client(self) -> RepoClient:
        return self.service.client(self.home)

    def body(self, name: str, text: str, link: str | None = None) -> str:
        text = with_prefix(text) if self.home.require_prefix else text
        return f"{shorten(self.service.redact(text), MAX_BODY_BYTES, link)}\n\n{marker(name)}"

    async def own(self, path: str) -> list[Json]:
        """Anyone can type a marker, so only those in Arcus's own comments count."""
        login = (await self.service.github.identity()).login
        return [comment for comment in await self.client.list(path) if (comment["user"] or {}).get("login") == login]

    async def find(self, thread: int, name: str) -> Json | None:
        return next((c for c in await self.own(f"issues/{thread}/comments") if c["body"].endswith(marker(name))), None)

    async def post_once(self, thread: int, name: str, text: str, link: str | None = None) -> Json:
        body = {"body": self.body(name, text, link)}
        return await self.find(thread, name) or await self.client.write("POST", f"issues/{thread}/comments", body)
