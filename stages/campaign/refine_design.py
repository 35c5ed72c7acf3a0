"""Bring the design into line with the approved PRP, and adopt a North Star that a person put in the spec folder."""

from dataclasses import replace

from stages.campaign.design_record import write_design
from stages.framework.artifacts.north_star import MAX_CHARACTERS, NORTH_STAR
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import blocked


async def run(context: StepContext) -> Outcome:
    path = f"{context.run.options.spec_folder}/{NORTH_STAR}"
    own = await context.repository.read_text(context.branch.head, path) if context.run.options.spec_folder else None
    if own and len(own) > MAX_CHARACTERS:
        raise blocked(f"`{path}` is longer than {MAX_CHARACTERS:,} characters. Push a shorter one.")
    outcome = await write_design(context, refining=True)
    return replace(outcome, artifacts={**outcome.artifacts, NORTH_STAR: own}) if own else outcome
