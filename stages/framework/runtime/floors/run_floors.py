"""Run floors by name."""

from collections.abc import Sequence

from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors.floor import FLOORS
from stages.framework.runtime.stops import enforce
from stages.toolkit.verify.result import FloorResult


async def run_floor(context: StepContext, name: str) -> FloorResult:
    return FloorResult.of(name, await FLOORS[name](context))


async def check_floors(context: StepContext, names: Sequence[str]) -> None:
    """Raise `Refused` unless all of these floors pass."""
    enforce([await run_floor(context, name) for name in names])


async def check_outcome(context: StepContext, outcome: Outcome) -> Outcome:
    """Return the outcome if the stage's floors pass with it. Raises `Refused` if not, or `Undeclared`."""
    floors = list(context.stage.floors)
    if not outcome.handoff:  # a step that hands off has not ended, so it has no outcome yet
        floors += context.stage.rule(outcome.name).floors
    await check_floors(context.after(outcome), floors)
    return outcome
