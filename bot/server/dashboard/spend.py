"""What the models cost, day by day."""

from dataclasses import dataclass
from datetime import date, timedelta

from bot.store.budgets import Spending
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


async def load_spend(spending: Spending, today: date) -> Spend:
    days = [today - timedelta(back) for back in reversed(range(DAYS))]
    return Spend(await spending.by_day(days))
