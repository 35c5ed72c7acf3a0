"""The publish job: one publisher for each run, which works until GitHub shows the latest checkpoint."""

import contextlib

import structlog

from bot.github.errors import GitHubUnavailable
from bot.publisher.outbox import send_letters
from bot.publisher.publish import publish
from bot.services.service import Service
from bot.store.ids import ThreadKey
from bot.store.locks import LockLost
from stages.framework.engine.checkpoint import Checkpoint


async def publish_thread(service: Service, repository_id: int, number: int) -> None:
    thread = ThreadKey(repository_id, number)
    structlog.contextvars.bind_contextvars(run=f"{repository_id}/{number}")
    await send_letters(service, thread)
    # Whoever holds the lock looks again after letting go of it, so a job that finds it taken has nothing to do.
    with contextlib.suppress(LockLost):
        while not await _publish_latest(service, thread):
            pass


async def _publish_latest(service: Service, thread: ThreadKey) -> bool:
    published: Checkpoint | None = None

    async def under_lock() -> float | None:
        nonlocal published
        published = await service.runs.load(thread)
        # Of a run that has expired too little is left to show, and GitHub shows how it ended.
        return await publish(service, published) if published and published.steps else None

    try:
        again_in = await service.store.locks.publishing(thread, under_lock)
    except GitHubUnavailable as error:
        await service.runs.publish_later(thread, error.retry_after)
        return True
    return not published or await service.runs.mark_published(published, again_in)
