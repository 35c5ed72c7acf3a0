"""Look up what the manifest declares about a run's route, stages and gates.

Code outside `stages/` uses these in place of names, so a new stage, gate or route needs no edit there.
"""

from stages.framework.engine.checkpoint import Checkpoint, Origin, Step
from stages.framework.engine.manifest import Gate, Route, RouteKind, Trait, load_manifest


def route_named(name: str) -> Route:
    return load_manifest().route[name]


def route_of(run: Checkpoint) -> Route:
    return route_named(run.route)


def starting_route(kind: RouteKind) -> str:
    """Return the name of the route on which a new run of this kind begins."""
    return next(name for name, route in load_manifest().route.items() if route.kind is kind and route.starts)


def stage_with(trait: Trait) -> str:
    """Return the name of the stage with this trait, for a trait that only one stage has."""
    [name] = [name for name, stage in load_manifest().stage.items() if trait in stage.traits]
    return name


def has_trait(step: Step, trait: Trait) -> bool:
    stage = load_manifest().stage.get(step.stage)  # a gate is no stage
    return stage is not None and trait in stage.traits


def steps_with(run: Checkpoint, trait: Trait) -> list[Step]:
    return [step for step in run.steps.values() if has_trait(step, trait)]


def step_with(run: Checkpoint, trait: Trait) -> Step | None:
    """Return the run's latest step with this trait."""
    steps = steps_with(run, trait)
    return steps[-1] if steps else None


def has_completed(run: Checkpoint, trait: Trait) -> bool:
    """Whether the run's latest step with this trait is complete."""
    step = step_with(run, trait)
    return step is not None and step.complete


def has_unbuilt_tasks(run: Checkpoint) -> bool:
    """Whether a task is still to be built, or to be put on the branch."""
    return any(not step.complete for step in steps_with(run, Trait.BUILDS_TASKS))


def gates_of(run: Checkpoint) -> list[tuple[Step, Gate]]:
    """Return each gate on the run's route, with its declaration."""
    return [(step, load_manifest().gate[step.gate]) for step in run.steps.values() if step.gate]


def has_released_children(run: Checkpoint) -> bool:
    """Whether the run's children are approved, after which its documents cannot change."""
    return any(step.complete and gate.releases_children for step, gate in gates_of(run))


def is_docs_only(run: Checkpoint) -> bool:
    """Whether the run's planned tasks may change nothing but documentation."""
    stages = load_manifest().stage
    for step in run.steps.values():
        if step.origin is Origin.ROUTE and step.outcome and not step.gate:
            rule = stages[step.stage].on.get(step.outcome)
            if rule and rule.docs_only:
                return True
    return False
