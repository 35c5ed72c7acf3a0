"""Write a campaign's design, with its decision records and a C4 diagram."""

from stages.campaign.design_record import write_design
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.context import StepContext


async def run(context: StepContext) -> Outcome:
    return await write_design(context, refining=False)
