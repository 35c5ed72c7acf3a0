"""What has been heard of one thread, so that an act counts once whether a webhook or a poll brings it."""

from dataclasses import dataclass
from typing import Any

from bot.store.keys import ThreadKey
from handlers.events import Event, PullRequestChanged

KEPT_SECONDS = 30 * 24 * 3600  # longer than GitHub offers to redeliver


@dataclass(frozen=True)
class SeenEvents:
    redis: Any
    thread: ThreadKey

    async def has(self, event: Event) -> bool:
        names = [event.id]
        # A poll cannot tell when a push was made, so its id is not the webhook's.
        if (
            isinstance(event, PullRequestChanged)
            and event.action != "reopened"
            and await self.head() == (event.head_sha, event.draft)
        ):
            names.append(_head_name(event))
        return any(await self.redis.smismember(self.thread.key("routed"), names))

    async def note(self, event: Event) -> None:
        routed = self.thread.key("routed")
        names = [event.id, *([_head_name(event)] if isinstance(event, PullRequestChanged) else [])]
        async with self.redis.pipeline() as pipe:
            await pipe.sadd(routed, *names).expire(routed, KEPT_SECONDS).execute()
        if isinstance(event, PullRequestChanged):
            await self.note_head(event.head_sha, event.draft)

    async def head(self) -> tuple[str, bool] | None:
        """A pull request's, and whether it was a draft. A poll may have seen it before its webhook is routed."""
        head, _, draft = (await self.redis.get(self.thread.key("head")) or b"").decode().partition(" ")
        return (head, bool(draft)) if head else None

    async def note_head(self, head: str, draft: bool) -> None:
        await self.redis.set(self.thread.key("head"), f"{head} draft" if draft else head, ex=KEPT_SECONDS)


def _head_name(event: PullRequestChanged) -> str:
    return f"head:{event.head_sha}:{event.draft}"
