"""What the models cost, day by day."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from bot.store.dashboard_index import spent_key
from bot.store.spending import read_usage
from stages.toolkit.agents.interface import Usage

DAYS = 30


@dataclass(frozen=True)
class Spend:
    days: dict[date, Usage]  # the oldest first

    def last(self, days: int) -> Usage:
        return sum(list(self.days.values())[-days:], Usage())

    @property
    def peak_usd(self) -> float:
        return max(usage.cost_usd for usage in self.days.values())


async def load_spend(redis: Any, today: date) -> Spend:
    days = [today - timedelta(back) for back in reversed(range(DAYS))]
    async with redis.pipeline(transaction=False) as pipe:
        for day in days:
            pipe.hgetall(spent_key(day))
        return Spend(dict(zip(days, map(read_usage, await pipe.execute()), strict=True)))
