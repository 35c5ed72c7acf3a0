"""Decide what the merge of its pull request means to a run."""

from stages.framework.engine.checkpoint import Checkpoint, State
from stages.framework.engine.graph import main_steps
from stages.framework.engine.signals import Act, Cancel, Conclude, Interrupt, Rerun, Steering


def after_merge(run: Checkpoint, act: Act) -> Steering:
    """Return the signal that ends the run. A merge is delivery, unless nothing had been built."""
    unfinished = {step.stage for step in main_steps(run) if not step.complete}
    if run.state is State.ACTIVE and not run.halt:
        if unfinished == {"deliver"}:
            return Rerun(act, "deliver")
        if unfinished == {"deliver", "steward"}:
            return Interrupt(act, "steward")  # replaces the blocked steward step, so that the run can finish
    deliver = run.step_of("deliver")
    has_built = any(step.stage == "join" and step.complete for step in run.steps.values())
    if deliver and (deliver.attempt or has_built):
        return Conclude(act, "deliver", "merged_early")
    return Cancel(act, "the pull request was merged before I had finished with it", merged=True)
