"""Wait until every child is delivered. Meanwhile the publisher starts the children that `schedule.py` finds free."""

from stages.framework.engine.checkpoint import WaitFor
from stages.framework.engine.outcome import Handoff, Outcome
from stages.framework.runtime.children import child_runs, undelivered
from stages.framework.runtime.context import StepContext


async def run(context: StepContext) -> Outcome:
    campaign = context.artifacts.campaign
    if undelivered(campaign, await child_runs(context.children, context.run, campaign)):
        return Outcome(handoff=Handoff(WaitFor.CHILDREN))
    return Outcome()
