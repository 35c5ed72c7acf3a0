"""The steps that wait for a worker. Repositories take turns, and within one the oldest run goes first."""

import math
import time
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple, Self

from bot.store.commands import Pipeline, Redis
from bot.store.ids import ThreadKey
from stages.framework.engine.checkpoint import Checkpoint, Origin
from stages.framework.engine.graph import runnable

_QUEUE = "arcus:line"  # every step that can run, scored by its rank, and every step that is running
_LAST_SERVED = "arcus:served"  # repositories, scored by when a step of theirs last started
_RUNNING = math.inf  # the rank of a step that is running


class QueuedStep(NamedTuple):
    thread: ThreadKey
    step: str

    @classmethod
    def parse(cls, member: bytes) -> Self:
        repository_id, number, step = member.decode().split(" ")
        return cls(ThreadKey(int(repository_id), int(number)), step)

    def __str__(self) -> str:
        return f"{self.thread.repository_id} {self.thread.number} {self.step}"


def update_step_queue(pipe: Pipeline, before: Checkpoint | None, run: Checkpoint) -> None:
    """Bring the queue up to date with a transition, as part of the write that stores it."""
    old = _ranks(before) if before else {}
    new = _ranks(run)
    if gone := old.keys() - new.keys():
        pipe.zrem(_QUEUE, *gone)
    if changed := dict(new.items() - old.items()):
        pipe.zadd(_QUEUE, changed)
    if _RUNNING in changed.values():
        pipe.zadd(_LAST_SERVED, {str(run.repository_id): time.time()})


def _ranks(run: Checkpoint) -> dict[str, float]:
    ranks: dict[str, float] = {}
    for step in runnable(run):
        # Someone is waiting for the answer to a command, so its step goes before the repository's other work.
        is_asked_for = step.origin in (Origin.ASIDE, Origin.INTERRUPT)
        ranks[step.id] = 0 if is_asked_for else run.started_at.timestamp()
    ranks |= dict.fromkeys(run.leases(), _RUNNING)
    return {str(QueuedStep(ThreadKey.of(run), step)): rank for step, rank in ranks.items()}


@dataclass(frozen=True)
class StepQueue:
    _redis: Redis

    async def waiting(self) -> list[QueuedStep]:
        """The waiting steps, in the order in which they will start.

        The repository with the fewest running steps goes next, and among equals the one that was served longest ago.
        """
        members = await self._redis.zrange(_QUEUE, 0, -1, withscores=True)
        waiting = [QueuedStep.parse(member) for member, rank in members if rank != _RUNNING]
        if not waiting:
            return []
        running = Counter(QueuedStep.parse(member).thread.repository_id for member, rank in members if rank == _RUNNING)
        repositories = list({queued.thread.repository_id for queued in waiting})
        last_served = dict(zip(repositories, await self._redis.zmscore(_LAST_SERVED, repositories), strict=True))
        order = {}
        for queued in waiting:
            repository = queued.thread.repository_id
            running[repository] += 1  # as it will be once this step has started
            order[queued] = (running[repository], last_served[repository] or 0)
        return sorted(waiting, key=lambda queued: order[queued])

    async def remove(self, queued: QueuedStep) -> None:
        await self._redis.zrem(_QUEUE, str(queued))
