"""What the dashboard and `/metrics` read, each in few round trips."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime

from bot.store.budgets import TOTAL_SPENT, parse_usage
from bot.store.commands import Redis, decoded
from bot.store.dashboard_index import DURATIONS, EVENTS, STEPS, phase_key
from bot.store.ids import RunId
from bot.store.inbox import STREAM
from bot.store.keys import run_key, thread_key
from bot.store.repositories import InstalledRepository, installed_key
from bot.store.timers import TIMER
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.phase import Phase, phase_of
from stages.toolkit.agents.interface import Usage

Counts = dict[str, float]


@dataclass(frozen=True)
class RunSummary:
    run: Checkpoint
    installed: InstalledRepository | None  # None once Arcus has forgotten the repository
    usage: Usage
    since: datetime  # when the run entered its phase


@dataclass(frozen=True)
class Counters:
    events: Counts  # audit entries, by event
    steps: Counts  # finished steps, by "STAGE OUTCOME"
    durations: Counts  # finished steps by "STAGE BOUND", and their seconds by "STAGE sum"
    spent: Usage
    runs: dict[Phase, int]
    inbox_length: int
    timer_overdue_seconds: float


@dataclass(frozen=True)
class DashboardData:
    _redis: Redis

    async def summaries(self, ids: list[RunId]) -> list[RunSummary]:
        """A summary of each run that still exists."""
        found = await self._load(ids)
        async with self._redis.pipeline(transaction=False) as pipe:
            for run, _ in found:
                pipe.hgetall(run_key(run, "spent"))
                pipe.zscore(phase_key(phase_of(run)), str(RunId.of(run)))
            replies = await pipe.execute()
        summaries = []
        for (run, installed), spent, entered_at in zip(found, replies[::2], replies[1::2], strict=True):
            since = datetime.fromtimestamp(entered_at, UTC) if entered_at else run.started_at
            summaries.append(RunSummary(run, installed, parse_usage(spent), since))
        return summaries

    async def _load(self, ids: list[RunId]) -> list[tuple[Checkpoint, InstalledRepository | None]]:
        async with self._redis.pipeline(transaction=False) as pipe:
            for run_id in ids:
                # A checkpoint moves from the thread's key to the run's when a later attempt replaces it.
                checkpoints = [run_key(run_id, "checkpoint"), thread_key(run_id.thread, "checkpoint")]
                pipe.mget([*checkpoints, installed_key(run_id.repository_id)])
            replies: list[list[bytes | None]] = await pipe.execute()
        found = []
        for run_id, (replaced, latest, installed) in zip(ids, replies, strict=True):
            stored = replaced or latest
            if stored and (run := Checkpoint.model_validate_json(stored)).attempt == run_id.attempt:
                found.append((run, InstalledRepository.model_validate_json(installed) if installed else None))
        return found

    async def counters(self) -> Counters:
        async with self._redis.pipeline() as pipe:
            for key in (EVENTS, STEPS, DURATIONS, TOTAL_SPENT):
                pipe.hgetall(key)
            pipe.xlen(STREAM).zrange(TIMER, 0, 0, withscores=True)
            for phase in Phase:
                pipe.zcard(phase_key(phase))
            events, steps, durations, spent, inbox_length, earliest, *runs = await pipe.execute()
        return Counters(
            events=_counts(events),
            steps=_counts(steps),
            durations=_counts(durations),
            spent=parse_usage(spent),
            runs=dict(zip(Phase, runs, strict=True)),
            inbox_length=inbox_length,
            timer_overdue_seconds=max(time.time() - earliest[0][1], 0) if earliest else 0,
        )


def _counts(stored: dict[bytes, bytes]) -> Counts:
    return {name: float(count) for name, count in sorted(decoded(stored).items())}
