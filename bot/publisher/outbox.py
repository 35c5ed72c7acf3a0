"""Sends a thread's reactions and replies. They need no run, and never wait behind a push."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import structlog

from bot.github.errors import GitHubRefused, GitHubUnavailable
from bot.github.pacing import WritePriority
from bot.publisher.comments import Comments
from bot.store.ids import ThreadKey
from bot.store.locks import LockLost, Locks
from bot.store.outbox import Outbox
from bot.store.repositories import InstalledRepositories, InstalledRepository

log = structlog.get_logger()


@dataclass(frozen=True)
class OutboxSender:
    outbox: Outbox
    locks: Locks
    repositories: InstalledRepositories
    comments: Callable[[InstalledRepository], Comments]

    async def send(self, thread: ThreadKey) -> None:
        """Empty the thread's outbox. If GitHub is unavailable, the timer comes back to it."""
        try:
            with contextlib.suppress(LockLost):  # whoever holds the lock checks again after releasing it
                while await self.outbox.unsent(thread):
                    await self.locks.sending_outbox(thread, partial(self._send_all, thread))
        except GitHubUnavailable as error:
            await self.outbox.postpone(thread, error.retry_after)

    async def _send_all(self, thread: ThreadKey) -> None:
        comments = self.comments(await self.repositories.load(thread.repository_id))
        for item in await self.outbox.unsent(thread):
            try:
                if item.react_to:
                    path = f"issues/comments/{item.react_to}/reactions"
                    await comments.client.write("POST", path, {"content": "+1"}, WritePriority.URGENT)
                else:
                    await comments.post_once(thread.number, item.name, item.text)
            except GitHubRefused as error:  # the comment is deleted, or the thread locked
                log.warning("reply not sent", thread=thread, cause=str(error))
            await self.outbox.remove(thread, item)
