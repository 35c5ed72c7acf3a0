"""The floors that the manifest can name."""

from collections.abc import Awaitable, Callable, Sequence

from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors import artifacts, campaign, records
from stages.framework.runtime.stops import enforce
from stages.toolkit.verify.result import FloorResult, Problem

Floor = Callable[[StepContext], Awaitable[list[Problem]]]

FLOORS: dict[str, Floor] = {
    floor.__name__: floor
    for floor in (
        artifacts.paths_exist,
        artifacts.has_requirements,
        artifacts.one_recommendation,
        artifacts.requirements_planned,
        artifacts.tasks_buildable,
        artifacts.changelog_planned,
        artifacts.blockers_acyclic,
        artifacts.requirements_tested,
        artifacts.spec_agreed,
        campaign.has_scenarios,
        campaign.design_complete,
        campaign.prp_complete,
        campaign.children_cover_scenarios,
        campaign.children_delivered,
        records.no_open_blocker,
        records.north_star_resolved,
        records.accepted,
        records.trace_unbroken,
        records.gates_recorded,
    )
}


async def check_floors(context: StepContext, names: Sequence[str]) -> None:
    enforce([FloorResult.of(name, await FLOORS[name](context)) for name in names])


async def check_outcome(context: StepContext, outcome: Outcome) -> Outcome:
    """Raises `Refused` unless the floors of the step's stage would hold with this outcome."""
    stage = context.manifest.stage[context.step.stage]
    await check_floors(context.after(outcome), stage.floors + stage.rule(outcome.name).floors)
    return outcome
