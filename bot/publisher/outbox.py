"""Sends a thread's reactions and replies. They need no run, and never queue behind a push."""

import contextlib

import structlog

from bot.github.errors import GitHubRefused, GitHubUnavailable
from bot.github.pacing import Need
from bot.publisher.comments import Comments
from bot.services.service import Service
from bot.store.ids import ThreadKey
from bot.store.locks import LockLost
from bot.store.outbox import OutboxItem

log = structlog.get_logger()


async def send_letters(service: Service, thread: ThreadKey) -> None:
    outbox = service.store.outbox

    async def send_all() -> None:
        for letter in await outbox.unsent(thread):
            await _send(service, thread, letter)
            await outbox.remove(thread, letter)

    try:
        with contextlib.suppress(LockLost):  # whoever holds the lock looks again after letting go of it
            while await outbox.unsent(thread):
                await service.store.locks.sending_outbox(thread, send_all)
    except GitHubUnavailable as error:
        await outbox.postpone(thread, error.retry_after)


async def _send(service: Service, thread: ThreadKey, letter: OutboxItem) -> None:
    comments = Comments(service, await service.store.repositories.load(thread.repository_id))
    try:
        if letter.react_to:
            await comments.client.write(
                "POST", f"issues/comments/{letter.react_to}/reactions", {"content": "+1"}, Need.URGENT
            )
        else:
            await comments.post_once(thread.number, letter.name, letter.text)
    except GitHubRefused as error:  # the comment is deleted, or the thread locked
        log.warning("reply not sent", thread=thread, cause=str(error))
