"""Store a step's outcome, and do what the manifest says follows from it."""

from stages.framework.engine import graph
from stages.framework.engine.checkpoint import Notice, Origin, Step, Wait, WaitFor, digest
from stages.framework.engine.draft import Draft
from stages.framework.engine.outcome import Outcome
from stages.framework.engine.params import CommandParams
from stages.framework.engine.published import move_to_signed_commits
from stages.framework.engine.waits import open_wait


def apply_outcome(draft: Draft, step: Step, outcome: Outcome) -> None:
    """Store a step's results. Then open a wait if a person is needed, or else follow the outcome's rule."""
    _keep_results(draft, step, outcome)
    version = draft.run.version
    if handoff := outcome.handoff:
        content = digest(handoff.waits_for, handoff.message, *handoff.grants)
        grants = list(handoff.grants)
        wait = Wait(
            waits_for=handoff.waits_for, digest=content, opened_in=version, message=handoff.message, grants=grants
        )
        open_wait(draft, step, wait)
        return

    draft.record("finished", step, detail=outcome.name, artifacts=step.outputs or None)
    rule = draft.manifest.stage[step.stage].rule(outcome.name)
    bound = rule.bound(draft.run.options.rigor)
    reached = bound is not None and draft.run.loops.get(step.stage, 0) + 1 >= bound
    if reached or (rule.by_mode and draft.mode.fixes_wait):
        step.outcome = outcome.name
        content = digest(step.id, outcome.name, sorted(step.outputs.items()))
        open_wait(
            draft, step, Wait(waits_for=WaitFor.DECISION, digest=content, opened_in=version, bound_reached=reached)
        )
    else:
        follow_rule(draft, step, outcome)


def follow_rule(draft: Draft, step: Step, outcome: Outcome) -> None:
    """Complete the step. Then change the route, spawn steps or go back, as its outcome's rule says."""
    run, rule = draft.run, draft.manifest.stage[step.stage].rule(outcome.name)
    draft.complete(step, outcome.name)
    if rule.max is None:
        run.loops.pop(step.stage, None)
    else:
        run.loops[step.stage] = run.loops.get(step.stage, 0) + 1
    if rule.route or rule.optional_gates:
        run.optional_gates = rule.optional_gates
    if rule.route and rule.route != run.route:
        graph.follow_route(run, rule.route, draft.manifest.route[rule.route].layers)
    graph.spawn(run, step, rule, outcome.steps)
    for stage in rule.rework_targets:
        if target := run.step_of(stage):
            graph.rework(run, target)
            draft.record("reworked", target, detail=f"{step.id}: {outcome.name}")
            break


def _keep_results(draft: Draft, step: Step, outcome: Outcome) -> None:
    """Copy the outcome's reply, artifacts, options and branch into the run."""
    run = draft.run
    if outcome.reply:
        thread = step.params.thread if isinstance(step.params, CommandParams) else None
        run.notices.append(Notice(id=f"{step.id}-{step.attempt}", text=outcome.reply, thread=thread))
    if step.origin is Origin.ASIDE:
        return
    step.outputs = draft.store(outcome.artifacts)
    if outcome.options:
        run.options = outcome.options.model_copy()
        if run.requested.budget_usd is not None:  # it may have been set while the step ran
            run.options.budget_usd = run.requested.budget_usd
    if outcome.branch:
        run.branch = outcome.branch.model_copy()
    if outcome.head and run.branch:
        run.branch.head = outcome.head
    move_to_signed_commits(run)
    if outcome.open_questions is not None:
        run.open_questions = outcome.open_questions
