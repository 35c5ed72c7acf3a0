"""Budgets that hold with calls in flight side by side: each request first reserves the most that it can cost."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from typing import Any

from redis.asyncio import Redis

from bot.store.dashboard_index import SPENT, spent_key
from bot.store.keys import TIMER, ThreadKey, run_key
from bot.store.runs import Runs
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.runtime.stops import past_budget
from stages.toolkit.agents.interface import BudgetReached, Charge, Usage

_DAY_KEPT_SECONDS = 400 * 24 * 3600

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
_CROWDED, _RUN_IS_SPENT, _DAY_IS_SPENT = -1, 1, 2


@dataclass(frozen=True)
class RedisMeter:
    redis: Any
    runs: Runs
    run: Checkpoint
    lease: str  # its name on the timer
    installation_id: int
    daily_budget_usd: float

    @asynccontextmanager
    async def reserve(self, estimate_usd: float) -> AsyncIterator[Charge]:
        name = f"{self.lease}/{secrets.token_hex(4)}"
        totals = [run_key(self.run, "spent"), _day_key(self.installation_id, datetime.now(UTC))]
        reserved = [run_key(self.run, "reserved"), f"arcus:installation:{self.installation_id}:reserved"]
        await self._wait_for_room(name, estimate_usd, [TIMER, totals[0], reserved[0], totals[1], reserved[1]])
        charged: list[Usage] = []
        try:
            yield charged.append
        finally:
            totals = [SPENT, spent_key(datetime.now(UTC)), *totals]
            await asyncio.shield(_charge(self.redis, name, sum(charged, Usage()), totals, reserved))

    async def _wait_for_room(self, name: str, amount: float, keys: list[str]) -> None:
        while True:
            budget = (await self.runs.load(ThreadKey.of(self.run)) or self.run).options.budget_usd
            answer = await self.redis.eval(_RESERVE, len(keys), *keys, name, amount, budget, self.daily_budget_usd)
            if answer == _RUN_IS_SPENT:
                raise past_budget(budget)
            if answer == _DAY_IS_SPENT:
                raise BudgetReached(
                    f"The next request could take this installation past its budget of ${self.daily_budget_usd:.2f} "
                    "a day. `/budget` cannot lift that: say `/resume` after 00:00 UTC, "
                    "or once the operator has raised `ARCUS_DAILY_BUDGET_USD`."
                )
            if answer != _CROWDED:
                return
            await asyncio.sleep(0.1)  # the requests in flight will cost less than they reserved


def _day_key(installation_id: int, day: datetime) -> str:
    return f"arcus:installation:{installation_id}:spent:{day:%Y-%m-%d}"


async def restore_spending(redis: Any, run: Checkpoint, usage: Usage, installation_id: int, as_of: datetime) -> None:
    """A copy does not say on which days the money went, so all of it counts against the day of the copy."""
    own = run_key(run, "spent")
    if not await redis.exists(own):
        await _charge(redis, f"{run.repository_id}-{run.number}", usage, [own, _day_key(installation_id, as_of)])


async def _charge(redis: Any, name: str, usage: Usage, totals: list[str], reserved: Sequence[str] = ()) -> None:
    keys = [f"arcus:settled:{name.rpartition(' ')[2]}", *reserved, *totals]
    amounts = chain.from_iterable(usage.model_dump(exclude={"priced"}).items())
    facts = [name, len(reserved), int(usage.priced), _DAY_KEPT_SECONDS]
    await redis.eval(_SETTLE, len(keys), *keys, *facts, *amounts)


async def spent(redis: Redis, run: Checkpoint) -> Usage:
    return read_usage(await redis.hgetall(run_key(run, "spent")))  # type: ignore[misc]


def read_usage(stored: dict[bytes, bytes]) -> Usage:
    return Usage.model_validate({field.decode(): amount.decode() for field, amount in stored.items()})
