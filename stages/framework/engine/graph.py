"""A run's steps as a graph: find those that can run, add new ones, and reset them."""

from collections.abc import Iterable, Sequence

from stages.framework.engine.checkpoint import Checkpoint, Origin, State, Status, Step
from stages.framework.engine.manifest import OutcomeRule
from stages.framework.engine.outcome import NewStep
from stages.framework.engine.params import NO_PARAMS, StepParams


def runnable(run: Checkpoint) -> list[Step]:
    """Return the steps that may start now."""
    if run.state is State.CANCELLED:
        return []
    ready = [
        step
        for step in run.steps.values()
        if step.status in (Status.PENDING, Status.NEEDS_REWORK) and all(run.steps[need].complete for need in step.needs)
    ]
    if run.state is not State.ACTIVE or run.halt:
        allowed = {Origin.ASIDE}
    elif open_interrupts(run):
        allowed = {Origin.ASIDE, Origin.INTERRUPT}
    else:
        allowed = set(Origin)
    return [step for step in ready if step.origin in allowed]


def main_steps(run: Checkpoint) -> list[Step]:
    """Return the steps that the run must complete, which is all but its asides."""
    return [step for step in run.steps.values() if step.origin is not Origin.ASIDE]


def open_interrupts(run: Checkpoint) -> list[Step]:
    return [step for step in run.steps.values() if step.origin is Origin.INTERRUPT and not step.complete]


def spawning_step(run: Checkpoint, step: Step) -> Step:
    """Return the step whose outcome spawned this one, or the step itself if it was not spawned."""
    while step.origin is Origin.SPAWNED and step.needs:
        step = run.steps[step.needs[0]]  # the parent, or a step of the wave before
    return step


def add_step(
    run: Checkpoint, stage: str, origin: Origin, needs: Sequence[str] = (), params: StepParams = NO_PARAMS
) -> Step:
    """Add a step under an id that the run has never used."""
    count = run.steps_made[stage] = run.steps_made.get(stage, 0) + 1
    step_id = stage if origin is Origin.ROUTE and count == 1 else f"{stage}_{count}"
    run.steps[step_id] = Step(id=step_id, stage=stage, origin=origin, needs=list(needs), params=params)
    return run.steps[step_id]


def drop(run: Checkpoint, step_ids: Iterable[str]) -> None:
    """Remove steps, and every dependency on them."""
    dropped = set(step_ids)
    run.steps = {step_id: step for step_id, step in run.steps.items() if step_id not in dropped}
    for step in run.steps.values():
        step.needs = [need for need in step.needs if need not in dropped]


def follow_route(run: Checkpoint, route: str, layers: list[list[str]]) -> None:
    """Make the run follow this route, keeping the steps that it shares with the route before."""
    existing = {step.stage: step for step in run.steps.values() if step.origin is Origin.ROUTE}
    laid: dict[str, Step] = {}
    previous: list[str] = []
    for layer in layers:
        steps = [existing.pop(stage) if stage in existing else add_step(run, stage, Origin.ROUTE) for stage in layer]
        for step in steps:
            step.needs = list(previous)
            laid[step.id] = step
        previous = [step.id for step in steps]
    drop(run, [step.id for step in existing.values()])
    run.route, run.steps = route, laid | run.steps


def spawn(run: Checkpoint, parent: Step, rule: OutcomeRule, new_steps: Sequence[NewStep]) -> None:
    """Add an outcome's new steps, in waves, between their parent and the steps that need it."""
    if not rule.spawn:
        return
    dependants = [step for step in run.steps.values() if parent.id in step.needs and not step.complete]
    made = [(new.wave, add_step(run, rule.spawn, Origin.SPAWNED, params=new.params)) for new in new_steps]
    previous = [parent.id]
    for wave in sorted({wave for wave, _ in made}):
        members = [step for step_wave, step in made if step_wave == wave]
        for step in members:
            step.needs = list(previous)
        previous = [step.id for step in members]
        if rule.join:
            previous = [add_step(run, rule.join, Origin.SPAWNED, needs=previous).id]
    for step in dependants:
        step.needs = list(dict.fromkeys(step.needs + previous))


def rework(run: Checkpoint, target: Step) -> None:
    """Reset a step and all that depend on it.

    Unfinished spawned steps are dropped, because their parent will decide again which are needed.
    """
    dependants = _dependants(run, target)
    drop(run, [step.id for step in dependants if step.origin is Origin.SPAWNED and not step.complete])
    for step in [target, *dependants]:
        if step.origin is Origin.ROUTE:
            set_aside(step)
            if step.complete:
                step.status = Status.PENDING
    target.status = Status.NEEDS_REWORK


def set_aside(step: Step) -> None:
    """Revoke a step's lease or withdraw its wait. It will start again when it can."""
    if step.status in (Status.IN_PROGRESS, Status.AWAITING_HANDOFF):
        step.status, step.lease, step.outcome = Status.PENDING, None, None


def _dependants(run: Checkpoint, root: Step) -> list[Step]:
    """Return every step that needs this one, directly or not."""
    needed_by: dict[str, list[Step]] = {}
    for step in run.steps.values():
        for need in step.needs:
            needed_by.setdefault(need, []).append(step)
    found: dict[str, Step] = {}
    frontier = [root]
    while frontier:
        fresh = [step for step in needed_by.get(frontier.pop().id, []) if step.id not in found]
        found |= {step.id: step for step in fresh}
        frontier += fresh
    return list(found.values())
