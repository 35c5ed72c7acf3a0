"""Runs each poll when it is due, on whichever worker takes it."""

import asyncio
import contextlib
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

import structlog

from bot.base.durations import HOUR
from bot.github.errors import GitHubRefused, GitHubUnavailable
from bot.store.errors import StoreError
from bot.store.locks import LockLost, Locks
from bot.store.poll_schedule import EXPIRY, INSTALLATIONS, READY, PollSchedule
from bot.worker.polling.expiry import ExpiryPoll
from bot.worker.polling.installations import InstallationsPoll
from bot.worker.polling.ready_runs import ReadyRunsPoll
from bot.worker.polling.repository import RepositoryPoll

log = structlog.get_logger()

AT_ONCE = 8
SLOWER_WITH_WEBHOOKS = 4  # the factor by which polls slow down while webhooks arrive
IDLE_AFTER = timedelta(days=1)  # a repository with no change for this long is idle
IDLE_POLLS_A_SECOND = 2  # however many repositories there are
EXPIRY_SECONDS = HOUR


@dataclass(frozen=True)
class Poller:
    schedule: PollSchedule
    locks: Locks
    poll_seconds: float
    installations: InstallationsPoll
    repository: RepositoryPoll
    ready_runs: ReadyRunsPoll
    expiry: ExpiryPoll

    async def keep_polling(self) -> None:
        running: set[asyncio.Task[None]] = set()
        async with asyncio.TaskGroup() as group:
            while True:
                with contextlib.suppress(StoreError):  # the queue logs an outage
                    for poll in await self.schedule.take_due(AT_ONCE - len(running)):
                        task = group.create_task(self._run_and_reschedule(poll))
                        running.add(task)
                        task.add_done_callback(running.discard)
                if len(running) >= AT_ONCE:
                    await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                else:
                    await asyncio.sleep(min(self.poll_seconds, 1))

    async def _run_and_reschedule(self, poll: str) -> None:
        with contextlib.suppress(LockLost, StoreError):  # the poll stays on the schedule, for whoever takes it next
            again_in = await self.locks.polling(poll, partial(self._attempt, poll))
            await self.schedule.reschedule(poll, again_in)

    async def _attempt(self, poll: str) -> float:
        """Run a poll, and return the seconds until its next turn. This is a job's boundary."""
        await self.schedule.note_started(poll)
        usual = self.poll_seconds
        if await self.schedule.webhooks_arrive():
            usual *= SLOWER_WITH_WEBHOOKS
        idle = max(usual, await self.schedule.count() / IDLE_POLLS_A_SECOND)
        try:
            return await self._run(poll, usual, idle)
        except GitHubUnavailable as error:
            return max(error.retry_after, usual)
        except GitHubRefused as error:
            log.warning("poll refused", poll=poll, cause=str(error))
        except StoreError:
            raise
        except Exception:
            log.exception("poll failed", poll=poll)
        return idle

    async def _run(self, poll: str, usual: float, idle: float) -> float:
        """`usual` and `idle` are the seconds between two polls of a busy repository and of an idle one."""
        if poll == EXPIRY:
            await self.expiry.run()
            return EXPIRY_SECONDS
        if poll == READY:
            await self.ready_runs.run()
            return 2 * usual
        if poll == INSTALLATIONS:
            await self.installations.run()
            return idle
        cursor = await self.repository.run(int(poll))
        is_busy = cursor and cursor.cursor and datetime.now(UTC) - cursor.cursor < IDLE_AFTER
        return usual if is_busy else idle
