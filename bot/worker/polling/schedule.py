"""Runs each poll when it is due, on whichever worker takes it."""

import asyncio
import contextlib
from datetime import UTC, datetime, timedelta
from functools import partial

import structlog

from bot.github.errors import GitHubRefused, GitHubUnavailable
from bot.services.service import Service
from bot.store.errors import StoreError
from bot.store.locks import LockLost
from bot.store.poll_schedule import EXPIRY, INSTALLATIONS, READY
from bot.worker.jobs.expiry import expire_runs
from bot.worker.polling.catch_up import catch_up
from bot.worker.polling.discovery import discover
from bot.worker.polling.ready_runs import look_at_ready

log = structlog.get_logger()

AT_ONCE = 8
SLOWER_WITH_WEBHOOKS = 4
IDLE_AFTER = timedelta(days=1)
IDLE_POLLS_A_SECOND = 2  # however many repositories there are
EXPIRY_SECONDS = 3600


async def keep_polling(service: Service) -> None:
    running: set[asyncio.Task[None]] = set()
    async with asyncio.TaskGroup() as tasks:
        while True:
            with contextlib.suppress(StoreError):  # the queue logs an outage
                for poll in await service.store.polls.take_due(AT_ONCE - len(running)):
                    running.add(task := tasks.create_task(_poll(service, poll)))
                    task.add_done_callback(running.discard)
            if len(running) >= AT_ONCE:
                await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            else:
                await asyncio.sleep(min(service.settings.poll_seconds, 1))


async def _poll(service: Service, poll: str) -> None:
    with contextlib.suppress(LockLost, StoreError):  # it is still due, for whoever takes it next
        again_in = await service.store.locks.polling(poll, partial(_attempt, service, poll))
        await service.store.polls.reschedule(poll, again_in)


async def _attempt(service: Service, poll: str) -> float:
    """A job's boundary. Returns the seconds until the next time."""
    watches = service.store.polls
    await watches.note_started(poll)
    usual = service.settings.poll_seconds * (SLOWER_WITH_WEBHOOKS if await watches.webhooks_arrive() else 1)
    idle = max(usual, await watches.count() / IDLE_POLLS_A_SECOND)
    try:
        if poll == EXPIRY:
            await expire_runs(service)
            return EXPIRY_SECONDS
        if poll == READY:
            await look_at_ready(service)
            return 2 * usual
        if poll == INSTALLATIONS:
            await discover(service)
            return float(idle)
        watch = await catch_up(service, int(poll))
        return usual if watch and watch.cursor and datetime.now(UTC) - watch.cursor < IDLE_AFTER else float(idle)
    except GitHubUnavailable as error:
        return max(error.retry_after, usual)
    except GitHubRefused as error:
        log.warning("poll refused", poll=poll, cause=str(error))
    except StoreError:
        raise
    except Exception:
        log.exception("poll failed", poll=poll)
    return float(idle)
