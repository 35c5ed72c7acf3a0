"""Writes the index of runs by phase and the metrics' counters, in the same transaction as what they count."""

from collections.abc import Iterable
from dataclasses import dataclass

from bot.store.commands import Pipeline, Redis
from bot.store.ids import RunId, ThreadKey
from stages.framework.engine.checkpoint import AuditEntry, Checkpoint
from stages.framework.engine.phase import Phase, phase_of

EVENTS = "arcus:board:events"  # by event
STEPS = "arcus:board:steps"  # by "STAGE OUTCOME"
DURATIONS = "arcus:board:durations"  # by "STAGE BOUND", and "STAGE sum"
DURATION_BOUNDS = (1, 5, 15, 60, 180, 600, 1800, 3600, float("inf"))


def phase_key(phase: Phase) -> str:
    """The runs in a phase, scored by when they entered it."""
    return f"arcus:board:runs:{phase}"


def index_run(pipe: Pipeline, before: Checkpoint | None, run: Checkpoint, now: float) -> None:
    """List the run under its phase, if that has changed."""
    if before is None or (before.attempt, phase_of(before)) != (run.attempt, phase_of(run)):
        unindex_run(pipe, run)
        pipe.zadd(phase_key(phase_of(run)), {str(RunId.of(run)): now})


def unindex_run(pipe: Pipeline, run: Checkpoint) -> None:
    """Take one attempt out of the index. The counters keep what it added."""
    for phase in Phase:
        pipe.zrem(phase_key(phase), str(RunId.of(run)))


def count_events(pipe: Pipeline, run: Checkpoint, entries: Iterable[AuditEntry]) -> None:
    """Count audit entries, and the outcome and duration of each step that they finish."""
    for entry in entries:
        pipe.hincrby(EVENTS, entry.event)
        step = run.steps.get(entry.step or "")
        if entry.event == "finished" and step and step.started_at:
            seconds = (entry.at - step.started_at).total_seconds()
            bucket = next(bound for bound in DURATION_BOUNDS if seconds <= bound)
            pipe.hincrby(STEPS, f"{step.stage} {entry.detail}")
            pipe.hincrby(DURATIONS, f"{step.stage} {bucket}")
            pipe.hincrbyfloat(DURATIONS, f"{step.stage} sum", seconds)


@dataclass(frozen=True)
class RunIndex:
    """Finds runs by their phase."""

    _redis: Redis

    async def page(self, phase: Phase, start: int, count: int) -> tuple[list[RunId], int]:
        """Some of a phase's runs, and how many it has. The longest wait comes first, or else the latest ending."""
        async with self._redis.pipeline() as pipe:
            pipe.zrange(phase_key(phase), start, start + count - 1, desc=phase is Phase.ENDED)
            members, total = await pipe.zcard(phase_key(phase)).execute()
        return [RunId.parse(member) for member in members], total

    async def live_threads(self, repository_id: int) -> list[ThreadKey]:
        """A repository's threads whose runs have not ended."""
        threads = []
        for phase in Phase:
            if phase is not Phase.ENDED:
                async for member, _ in self._redis.zscan_iter(phase_key(phase), f"{repository_id}/*", count=1000):
                    threads.append(RunId.parse(member).thread)
        return threads

    async def sample_ready(self, count: int) -> list[ThreadKey]:
        """The `count` runs that became ready last, and up to as many other ready runs, chosen at random."""
        newest = await self._redis.zrange(phase_key(Phase.READY), 0, count - 1, desc=True)
        others = await self._redis.zrandmember(phase_key(Phase.READY), count)
        return [RunId.parse(member).thread for member in {*newest, *others}]
