"""The events that each thread has had, so that one counts once whether a webhook or a poll brings it."""

from dataclasses import dataclass
from typing import NamedTuple

from bot.base.durations import DAY
from bot.store.commands import Redis
from bot.store.ids import ThreadKey
from bot.store.keys import thread_key
from handlers.events import Event, PullRequestChanged

SEEN_SECONDS = 30 * DAY  # longer than GitHub offers to redeliver


class PullRequestHead(NamedTuple):
    commit: str
    draft: bool


@dataclass(frozen=True)
class SeenEvents:
    _redis: Redis

    async def has(self, event: Event) -> bool:
        thread, names = _thread_of(event), [event.id]
        # A poll cannot tell when a push was made, so its id is not the webhook's. The head identifies it instead.
        if (
            isinstance(event, PullRequestChanged)
            and event.action != "reopened"
            and await self.head(thread) == PullRequestHead(event.head_sha, event.draft)
        ):
            names.append(_head_name(event))
        return any(await self._redis.smismember(thread_key(thread, "routed"), names))

    async def add(self, event: Event) -> None:
        thread, names = _thread_of(event), [event.id]
        if isinstance(event, PullRequestChanged):
            names.append(_head_name(event))
        key = thread_key(thread, "routed")
        async with self._redis.pipeline() as pipe:
            await pipe.sadd(key, *names).expire(key, SEEN_SECONDS).execute()
        if isinstance(event, PullRequestChanged):
            await self.save_head(thread, PullRequestHead(event.head_sha, event.draft))

    async def head(self, thread: ThreadKey) -> PullRequestHead | None:
        """The pull request's head as it was last seen. A poll may see it before its webhook is routed."""
        stored = await self._redis.get(thread_key(thread, "head"))
        if not stored:
            return None
        commit, _, draft = stored.decode().partition(" ")
        return PullRequestHead(commit, bool(draft))

    async def save_head(self, thread: ThreadKey, head: PullRequestHead) -> None:
        text = f"{head.commit} draft" if head.draft else head.commit
        await self._redis.set(thread_key(thread, "head"), text, ex=SEEN_SECONDS)


def _thread_of(event: Event) -> ThreadKey:
    return ThreadKey(event.repository.id, event.number)


def _head_name(event: PullRequestChanged) -> str:
    return f"head:{event.head_sha}:{event.draft}"
