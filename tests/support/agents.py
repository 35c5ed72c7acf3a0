import io
from contextlib import asynccontextmanager

from PIL import Image
from pydantic import BaseModel

from stages.toolkit.agents.backends import ConfiguredAgent
from stages.toolkit.agents.interface import AgentCall, BudgetReached, Tier, Usage
from stages.toolkit.agents.limits import CallLimits


def drawn(size, colour="red", kind="PNG"):
    Image.new("RGB", size, colour).save(file := io.BytesIO(), kind)
    return file.getvalue()


CALL = "1/task_1/builder/1"
PIXEL = drawn((8, 8))


class Verdict(BaseModel):
    summary: str
    score: int = 0


class Purse:
    """A meter for one test."""

    def __init__(self, budget_usd=100):
        self.budget_usd = budget_usd
        self.spent = Usage()
        self.charges = []

    @asynccontextmanager
    async def reserve(self, estimate_usd):
        if self.spent.cost_usd + estimate_usd > self.budget_usd:
            raise BudgetReached("The budget is spent.")

        def charge(usage):
            self.spent += usage
            self.charges.append((estimate_usd, usage))

        yield charge


async def ask(environ, limits=None, **call):
    quick_waits = {"first_wait_seconds": 0.001, "longest_wait_seconds": 0.01}
    agent = ConfiguredAgent(environ, CallLimits(**quick_waits | (limits or {})))
    defaults = {"name": CALL, "tier": Tier.MEDIUM, "instructions": "Judge.", "prompt": "The work.", "meter": Purse()}
    try:
        return await agent.run(AgentCall(**{"answer": Verdict, **defaults, **call}))
    finally:
        await agent.aclose()
