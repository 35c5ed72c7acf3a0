"""A campaign's design record, with its decision records and a C4 diagram."""

from stages.campaign.designing import write_design
from stages.engine.outcome import Outcome
from stages.step.context import Context


async def run(context: Context) -> Outcome:
    return await write_design(context, refining=False)
