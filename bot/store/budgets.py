"""Spending and budgets. Each request first reserves the most that it can cost, so concurrent ones cannot overspend."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from itertools import chain

from bot.base.durations import DAY
from bot.store.commands import Redis, decoded
from bot.store.ids import ThreadKey
from bot.store.keys import run_key
from bot.store.runs import Runs
from bot.store.timers import TIMER, Due, TimerEntry
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.runtime.stops import past_budget
from stages.toolkit.agents.interface import BudgetReached, Charge, Meter, Usage

TOTAL_SPENT = "arcus:board:spent"
_DAY_KEPT_SECONDS = 400 * DAY

# KEYS: the timer, then a pair (spent, reserved) for the run and for the day. ARGV: name, amount, then the two budgets.
# A reservation is named after its step's lease, so a dead worker's is void as soon as that lease is gone.
_RESERVE = """
local amount, crowded = tonumber(ARGV[2]), false
for level = 1, 2 do
  local spent = tonumber(redis.call('HGET', KEYS[2 * level], 'cost_usd') or 0)
  local budget, held = tonumber(ARGV[2 + level]), 0
  if spent + amount > budget then return level end
  local reserved = redis.call('HGETALL', KEYS[2 * level + 1])
  for at = 1, #reserved, 2 do
    if redis.call('ZSCORE', KEYS[1], string.match(reserved[at], '^(.*)/')) then held = held + reserved[at + 1]
    else redis.call('HDEL', KEYS[2 * level + 1], reserved[at]) end
  end
  crowded = crowded or spent + held + amount > budget
end
if crowded then return -1 end
redis.call('HSET', KEYS[3], ARGV[1], amount)
redis.call('HSET', KEYS[5], ARGV[1], amount)
return 0
"""
# KEYS: a mark, any sets of reservations, then the totals, the day's last.
# ARGV: the reservation, how many sets, whether it is priced, how long the day is kept, then fields and amounts.
# The mark makes it count once, since it is sent again if Redis stops before it has answered.
_SETTLE = """
if not redis.call('SET', KEYS[1], 1, 'NX', 'EX', 3600) then return end
for reserved = 2, 1 + ARGV[2] do redis.call('HDEL', KEYS[reserved], ARGV[1]) end
for total = 2 + ARGV[2], #KEYS do
  for at = 5, #ARGV, 2 do redis.call('HINCRBYFLOAT', KEYS[total], ARGV[at], ARGV[at + 1]) end
  if ARGV[3] == '0' then redis.call('HSET', KEYS[total], 'priced', 'false') end
end
redis.call('EXPIRE', KEYS[#KEYS], ARGV[4])
"""
_ALL_RESERVED, _RUN_IS_SPENT, _DAY_IS_SPENT = -1, 1, 2  # what _RESERVE answers, besides 0 for success


@dataclass(frozen=True)
class Spending:
    """What models have cost: for each run, for each installation and day, and in all."""

    _redis: Redis
    _runs: Runs

    async def of_run(self, run: Checkpoint) -> Usage:
        return parse_usage(await self._redis.hgetall(run_key(run, "spent")))

    async def by_day(self, days: list[date]) -> dict[date, Usage]:
        """What all installations together spent on each of these days."""
        async with self._redis.pipeline(transaction=False) as pipe:
            for day in days:
                pipe.hgetall(_total_day_key(day))
            return dict(zip(days, map(parse_usage, await pipe.execute()), strict=True))

    async def restore(self, run: Checkpoint, usage: Usage, installation_id: int, as_of: datetime) -> None:
        """Record what a backup says the run has spent. All of it counts against the day of the backup."""
        run_total = run_key(run, "spent")
        if not await self._redis.exists(run_total):
            totals = [run_total, _installation_day_key(installation_id, as_of)]
            await _settle(self._redis, f"{run.repository_id}-{run.number}", usage, totals)

    def meter(self, run: Checkpoint, step: str, lease: str, installation_id: int, daily_budget_usd: float) -> Meter:
        """The meter for a step that runs under this lease."""
        entry = TimerEntry(Due.LEASE, ThreadKey.of(run), step, lease)
        return _RedisMeter(self._redis, self._runs, run, entry, installation_id, daily_budget_usd)


@dataclass(frozen=True)
class _RedisMeter:
    redis: Redis
    runs: Runs
    run: Checkpoint
    lease: TimerEntry
    installation_id: int
    daily_budget_usd: float

    @asynccontextmanager
    async def reserve(self, estimate_usd: float) -> AsyncIterator[Charge]:
        name = f"{self.lease}/{secrets.token_hex(4)}"
        run_total, run_reserved = run_key(self.run, "spent"), run_key(self.run, "reserved")
        day_total = _installation_day_key(self.installation_id, datetime.now(UTC))
        day_reserved = f"arcus:installation:{self.installation_id}:reserved"
        await self._wait_for_room(name, estimate_usd, [TIMER, run_total, run_reserved, day_total, day_reserved])
        charges: list[Usage] = []
        try:
            yield charges.append
        finally:
            totals = [TOTAL_SPENT, _total_day_key(datetime.now(UTC)), run_total, day_total]
            await asyncio.shield(_settle(self.redis, name, sum(charges, Usage()), totals, [run_reserved, day_reserved]))

    async def _wait_for_room(self, name: str, amount: float, keys: list[str]) -> None:
        while True:
            latest = await self.runs.load(ThreadKey.of(self.run)) or self.run  # `/budget` may have raised it
            budget = latest.options.budget_usd
            answer: int = await self.redis.eval(_RESERVE, len(keys), *keys, name, amount, budget, self.daily_budget_usd)
            if answer == _RUN_IS_SPENT:
                raise past_budget(budget)
            if answer == _DAY_IS_SPENT:
                raise BudgetReached(
                    f"The next request could take this installation past its budget of ${self.daily_budget_usd:.2f} "
                    "a day. `/budget` cannot lift that: say `/resume` after 00:00 UTC, "
                    "or once the operator has raised `ARCUS_DAILY_BUDGET_USD`."
                )
            if answer != _ALL_RESERVED:
                return
            await asyncio.sleep(0.1)  # the requests in flight will cost less than they reserved


async def _settle(redis: Redis, name: str, usage: Usage, totals: list[str], reservations: Sequence[str] = ()) -> None:
    """Add the usage to the totals, and release the reservation of this name."""
    mark = f"arcus:settled:{name.rpartition(' ')[2]}"
    keys = [mark, *reservations, *totals]
    amounts = chain.from_iterable(usage.model_dump(exclude={"priced"}).items())
    await redis.eval(_SETTLE, len(keys), *keys, name, len(reservations), int(usage.priced), _DAY_KEPT_SECONDS, *amounts)


def parse_usage(stored: dict[bytes, bytes]) -> Usage:
    return Usage.model_validate(decoded(stored))


def _installation_day_key(installation_id: int, day: date) -> str:
    return f"arcus:installation:{installation_id}:spent:{day:%Y-%m-%d}"


def _total_day_key(day: date) -> str:
    return f"{TOTAL_SPENT}:{day:%Y-%m-%d}"
