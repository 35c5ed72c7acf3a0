"""What has been heard of one thread, so that an act counts once whether a webhook or a poll brings it."""

from dataclasses import dataclass
from typing import Any

from bot.store.keys import ThreadKey

KEPT_SECONDS = 30 * 24 * 3600  # longer than GitHub offers to redeliver


@dataclass(frozen=True)
class Heard:
    redis: Any
    thread: ThreadKey

    async def has(self, act: str) -> bool:
        return bool(await self.redis.sismember(self.thread.key("routed"), act))

    async def note(self, act: str) -> None:
        async with self.redis.pipeline() as pipe:
            await pipe.sadd(self.thread.key("routed"), act).expire(self.thread.key("routed"), KEPT_SECONDS).execute()

    async def pull_request(self) -> tuple[str, bool] | None:
        """Its head, and whether it was a draft."""
        head, _, draft = (await self.redis.get(self.thread.key("head")) or b"").decode().partition(" ")
        return (head, bool(draft)) if head else None

    async def note_pull_request(self, head: str, draft: bool) -> None:
        await self.redis.set(self.thread.key("head"), f"{head} draft" if draft else head, ex=KEPT_SECONDS)
