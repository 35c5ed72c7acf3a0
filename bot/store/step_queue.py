"""The line of steps that wait for a worker. Repositories take turns, and within one the oldest run goes first."""

import math
import time
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

from bot.store.keys import ThreadKey
from stages.framework.engine.checkpoint import Checkpoint, Origin
from stages.framework.engine.graph import runnable

LINE = "arcus:line"  # every step that can run, scored by its rank, and every step that is running
SERVED = "arcus:served"  # repositories, by when a step of theirs last started
_RUNNING = math.inf


class Turn(NamedTuple):
    thread: ThreadKey
    step: str

    @property
    def member(self) -> str:
        return f"{self.thread.repository_id} {self.thread.number} {self.step}"


def write_line(pipe: Any, before: Checkpoint | None, run: Checkpoint) -> None:
    """Part of the write that stores a transition."""
    was, now = _entries(before) if before else {}, _entries(run)
    if gone := was.keys() - now.keys():
        pipe.zrem(LINE, *gone)
    if changed := dict(now.items() - was.items()):
        pipe.zadd(LINE, changed)
    if _RUNNING in changed.values():
        pipe.zadd(SERVED, {str(run.repository_id): time.time()})


def _entries(run: Checkpoint) -> dict[str, float]:
    """Someone is waiting for the answer to a command, so its step goes before the repository's other work."""
    asked_for = (Origin.ASIDE, Origin.INTERRUPT)
    ranks = {step.id: 0 if step.origin in asked_for else run.started_at.timestamp() for step in runnable(run)}
    ranks |= dict.fromkeys(run.leases(), _RUNNING)
    return {Turn(ThreadKey.of(run), step).member: rank for step, rank in ranks.items()}


@dataclass(frozen=True)
class StepQueue:
    redis: Any

    async def waiting(self) -> list[Turn]:
        """In order: a place goes to the repository that holds fewest, and of those to the one served longest ago."""
        entries = [(_turn(member), rank) for member, rank in await self.redis.zrange(LINE, 0, -1, withscores=True)]
        waiting = [turn for turn, rank in entries if rank != _RUNNING]
        if not waiting:
            return []
        held = Counter(turn.thread.repository_id for turn, rank in entries if rank == _RUNNING)
        repositories = list({turn.thread.repository_id for turn in waiting})
        served = dict(zip(repositories, await self.redis.zmscore(SERVED, repositories), strict=True))
        order = {}
        for turn in waiting:
            repository = turn.thread.repository_id
            held[repository] += 1
            order[turn] = (held[repository], served[repository] or 0)
        return sorted(waiting, key=order.__getitem__)

    async def leave(self, turn: Turn) -> None:
        await self.redis.zrem(LINE, turn.member)


def _turn(member: bytes) -> Turn:
    repository_id, number, step = member.decode().split(" ")
    return Turn(ThreadKey(int(repository_id), int(number)), step)
