"""Wait until the forge reports that the pull request is merged."""

from stages.framework.engine.checkpoint import WaitFor
from stages.framework.engine.outcome import Handoff, Outcome
from stages.framework.runtime.context import StepContext


async def run(context: StepContext) -> Outcome:
    if context.branch.head == context.branch.base_commit:
        return Outcome("nothing_to_merge")
    pull = context.run.pull_request and await context.forge.fetch_pull_request(context.run.pull_request)
    if not pull or not pull.merged:
        return Outcome(handoff=Handoff(WaitFor.MERGE, await context.code()))
    as_proved = await context.code(pull.head) == await context.code()
    return Outcome("delivered" if as_proved else "merged_unproved")
