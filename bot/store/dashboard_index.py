"""The dashboard's indexes and the metrics' counters. They are written in the same transaction as what they count."""

from collections.abc import Iterable
from datetime import date
from typing import Any, NamedTuple, Self

from bot.store.keys import ThreadKey
from stages.framework.engine.checkpoint import AuditEntry, Checkpoint
from stages.framework.engine.phase import Phase, phase_of

EVENTS = "arcus:board:events"  # by event
STEPS = "arcus:board:steps"  # by "STAGE OUTCOME"
DURATIONS = "arcus:board:durations"  # by "STAGE BOUND", and "STAGE sum"
SPENT = "arcus:board:spent"
DURATION_BOUNDS = (1, 5, 15, 60, 180, 600, 1800, 3600, float("inf"))


class RunId(NamedTuple):
    repository_id: int
    number: int
    attempt: int

    @classmethod
    def of(cls, run: Checkpoint) -> Self:
        return cls(run.repository_id, run.number, run.attempt)

    @classmethod
    def read(cls, member: bytes) -> Self:
        return cls(*map(int, member.split(b"/")))

    @property
    def thread(self) -> ThreadKey:
        return ThreadKey(self.repository_id, self.number)

    def __str__(self) -> str:
        return "/".join(map(str, self))


def phase_key(phase: Phase) -> str:
    """The runs in a phase, scored by when they entered it."""
    return f"arcus:board:runs:{phase}"


def spent_key(day: date) -> str:
    return f"{SPENT}:{day:%Y-%m-%d}"


def list_run(pipe: Any, before: Checkpoint | None, run: Checkpoint, now: float) -> None:
    if before is None or (before.attempt, phase_of(before)) != (run.attempt, phase_of(run)):
        forget_run(pipe, run)
        pipe.zadd(phase_key(phase_of(run)), {str(RunId.of(run)): now})


def forget_run(pipe: Any, run: Checkpoint) -> None:
    """Takes one attempt off the dashboard. Counters and spend keep what it added."""
    for phase in Phase:
        pipe.zrem(phase_key(phase), str(RunId.of(run)))


async def live_threads(redis: Any, repository_id: int) -> list[ThreadKey]:
    return [
        RunId.read(member).thread
        for phase in Phase
        if phase is not Phase.ENDED
        async for member, _ in redis.zscan_iter(phase_key(phase), f"{repository_id}/*", count=1000)
    ]


def count_events(pipe: Any, run: Checkpoint, entries: Iterable[AuditEntry]) -> None:
    for entry in entries:
        pipe.hincrby(EVENTS, entry.event)
        step = run.steps.get(entry.step or "")
        if entry.event == "finished" and step and step.started_at:
            seconds = (entry.at - step.started_at).total_seconds()
            pipe.hincrby(STEPS, f"{step.stage} {entry.detail}")
            pipe.hincrby(DURATIONS, f"{step.stage} {next(bound for bound in DURATION_BOUNDS if seconds <= bound)}")
            pipe.hincrbyfloat(DURATIONS, f"{step.stage} sum", seconds)
