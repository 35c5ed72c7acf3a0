"""`/waive` on a campaign: go on without the children that cannot be delivered."""

from stages.framework.engine.outcome import Outcome
from stages.framework.engine.params import CommandParams
from stages.framework.runtime.children import child_runs, child_state
from stages.framework.runtime.context import StepContext


async def run(context: StepContext) -> Outcome:
    campaign, params = context.artifacts.campaign, context.params(CommandParams)
    runs = await child_runs(context.children, context.run, campaign)
    _, in_a_cycle = campaign.ordered(runs)
    lost = [child for child in campaign.wanted() if child_state(runs.get(child.key)) == "lost"] + in_a_cycle
    if not lost:
        return Outcome("none_lost", reply="No child is cancelled or caught in a cycle, so there is nothing to waive.")
    dropped = campaign.dropped | {child.key: f"by {params.by}: {params.text}" for child in lost}
    return Outcome(artifacts=campaign.model_copy(update={"dropped": dropped}).artifacts())
