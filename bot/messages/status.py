"""The status comment and the status label: who is awaited, and how far the run has come."""

from enum import StrEnum

from bot.messages.campaign import children_status
from bot.messages.run_view import RunView
from handlers.replies import state_and_next_step
from stages.framework.artifacts.markdown_sections import blocks
from stages.framework.engine.checkpoint import Checkpoint, Origin, State, Status, Step, WaitFor
from stages.framework.engine.graph import open_interrupts, spawning_step
from stages.framework.engine.manifest import Trait
from stages.framework.engine.params import TaskParams
from stages.framework.engine.phase import Phase, phase_of
from stages.framework.engine.properties import has_completed
from stages.toolkit.base.untrusted import inline


class Label(StrEnum):
    WORKING = "arcus:working"
    WAITING = "arcus:waiting"
    BLOCKED = "arcus:blocked"
    READY = "arcus:ready"


_HEADLINES = {
    Label.WORKING: "Arcus is working",
    Label.WAITING: "Arcus is waiting for a maintainer",
    Label.BLOCKED: "Arcus is blocked",
    Label.READY: "Ready to merge",
}
_MARKS = {Status.COMPLETE: "✅", Status.IN_PROGRESS: "⏳", Status.AWAITING_HANDOFF: "✋"}


def label_of(run: Checkpoint) -> Label | None:
    phase = phase_of(run)
    return None if phase is Phase.ENDED else Label[phase.name]


def status_text(view: RunView) -> str:
    run, label = view.run, label_of(view.run)
    facts = [
        f"spent {view.cost} of ${run.options.budget_usd:g}",
        f"mode `{run.options.mode}`",
        f"rigor `{run.options.rigor}`",
    ]
    pull = f"#{run.pull_request}" if run.pull_request and not run.on_pull_request else ""
    shown_there = pull and label in (Label.WAITING, Label.BLOCKED) and run.state is State.ACTIVE
    return blocks(
        f"### {_headline(run, label)}",
        "" if label is Label.WORKING or run.state is State.FINISHED else state_and_next_step(run),
        f"The details are on {pull}." if shown_there else "",
        f"⏸️ {inline(view.delay)}" if view.delay and label is Label.WORKING else "",
        "\n".join(f"- {_mark(step)} {title}" for step in _in_order(run) if (title := step_title(view, step))),
        children_status(view),
        " · ".join(filter(None, [pull, *facts, "`/help` lists the commands"])),
    )


def _headline(run: Checkpoint, label: Label | None) -> str:
    if run.state is State.ACTIVE and label:
        return _HEADLINES[label]
    if has_completed(run, Trait.DELIVERS):
        return "Delivered"
    return run.state.capitalize()


def _mark(step: Step) -> str:
    delegating = step.open_wait and step.open_wait.waits_for is WaitFor.CHILDREN
    return _MARKS.get(Status.IN_PROGRESS if delegating else step.status, "⬜")


def _in_order(run: Checkpoint) -> list[Step]:
    """People's open requests, then the route, with each spawned step after the step that spawned it."""
    families: dict[str, list[Step]] = {}
    for step in run.steps.values():
        if step.origin in (Origin.ROUTE, Origin.SPAWNED):
            families.setdefault(spawning_step(run, step).id, []).append(step)
    return open_interrupts(run) + [step for family in families.values() for step in family]


def step_title(view: RunView, step: Step) -> str:
    """The step's line in the status comment. Empty for a step that is not shown."""
    run = view.run
    if step.gate:
        approval = next((approval for approval in reversed(run.approvals) if approval.gate == step.gate), None)
        if step.complete and approval and approval.by:
            return f"The {step.gate} gate, approved by {inline(approval.by)}"
        return f"The {step.gate} gate" if step.open_wait else ""
    stage = view.manifest.stage[step.stage]
    left_out = step.outcome == "skipped" or not view.manifest.reaches(run.options.rigor, stage.min_rigor)
    if left_out or (stage.seldom and step.status is Status.PENDING):
        return ""
    if isinstance(step.params, TaskParams):
        return f"{stage.title} {step.params.task}: {inline(step.params.title)}"
    return stage.title
