"""A spending limit for one piece of work, inside the run's budget or where there is no run."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from stages.toolkit.agents.interface import Charge, LimitReached, Meter, Usage


class Allowance:
    """A meter that refuses the next request once `usd` is spent. It passes each charge on to `budget`."""

    def __init__(self, usd: float, budget: Meter | None = None) -> None:
        self.usd = usd
        self.spent_usd = 0.0
        self._budget = budget

    @asynccontextmanager
    async def reserve(self, estimate_usd: float) -> AsyncIterator[Charge]:
        if self.spent_usd >= self.usd:
            raise LimitReached(f"The agent spent the ${self.usd:g} that this work may cost.")
        async with AsyncExitStack() as stack:
            charge_budget = (
                await stack.enter_async_context(self._budget.reserve(estimate_usd)) if self._budget else None
            )

            def charge(usage: Usage) -> None:
                self.spent_usd += usage.cost_usd
                if charge_budget:
                    charge_budget(usage)

            yield charge
