"""Restore a run from its backup."""

from stages.framework.engine import graph
from stages.framework.engine.checkpoint import Origin, State
from stages.framework.engine.draft import Draft
from stages.framework.engine.signals import Restore
from stages.framework.engine.steering import steer, stop_work


def restore(draft: Draft, signal: Restore) -> None:
    """Take over the backup's artifacts and log, and reset the steps whose work it lacks."""
    run = draft.run
    # The digests stay, since approvals name them, even if the backup's text was redacted.
    run.artifacts = {name: digest for name, digest in run.artifacts.items() if name in signal.texts}
    draft.texts |= {digest: signal.texts[name] for name, digest in run.artifacts.items()}
    run.heard_until = signal.written_at.replace(microsecond=0)  # GitHub's clock counts whole seconds
    draft.audit += signal.audit
    draft.record("copy_restored", detail=f"of {signal.written_at.isoformat()}")
    asked_for = (Origin.ASIDE, Origin.INTERRUPT)
    graph.drop(run, [step.id for step in run.steps.values() if step.origin in asked_for and not step.complete])
    if run.ended:
        return
    run.state, run.halt = State.ACTIVE, None
    stop_work(draft)
    for step in filter(None, map(run.step_of, signal.redo)):
        graph.rework(run, step)
    for steering in signal.then:
        steer(draft, steering)
