"""Sends a thread's reactions and replies. They need no run, and never queue behind a push."""

import contextlib
import time

import structlog

from bot.github.errors import GitHubRefused, GitHubUnavailable
from bot.github.pacing import Need
from bot.publisher.comments import Comments
from bot.services.service import Service
from bot.store.keys import TIMER, ThreadKey
from bot.store.locks import Lost, exclusively
from bot.store.outbox import Outbox, OutboxItem

log = structlog.get_logger()


async def send_letters(service: Service, thread: ThreadKey) -> None:
    outbox = Outbox(service.redis, thread)

    async def send_all() -> None:
        for letter in await outbox.letters():
            await _send(service, thread, letter)
            await outbox.take_off(letter)

    try:
        with contextlib.suppress(Lost):  # whoever holds the lock looks again after letting go of it
            while await outbox.letters():
                await exclusively(service.redis, thread.key("sender"), service.runs.lease_seconds, send_all)
    except GitHubUnavailable as error:
        await service.redis.zadd(TIMER, {thread.chore("outbox"): time.time() + error.retry_after}, xx=True)


async def _send(service: Service, thread: ThreadKey, letter: OutboxItem) -> None:
    comments = Comments(service, await service.runs.home(thread.repository_id))
    try:
        if letter.react_to:
            await comments.client.write(
                "POST", f"issues/comments/{letter.react_to}/reactions", {"content": "+1"}, Need.URGENT
            )
        else:
            await comments.post_once(thread.number, letter.name, letter.text)
    except GitHubRefused as error:  # the comment is deleted, or the thread locked
        log.warning("reply not sent", thread=thread, cause=str(error))
