"""The messages about the spec's review and the plan's critique."""

from bot.messages.run_view import RunView
from stages.framework.artifacts.access import SPEC_REVIEW
from stages.framework.artifacts.critique import render_action
from stages.framework.artifacts.markdown_sections import blocks, bullets, folded
from stages.toolkit.base.untrusted import inert, inline


def challenges(view: RunView) -> str:
    """Two folded sections for the plan gate: the spec's review and the plan's critique."""
    critique = view.artifacts.critique
    statuses = [flag.status for flag in critique.flags]
    statuses += [action.status if action.blocks else "noted" for action in critique.actions]
    tally = ", ".join(f"{statuses.count(status)} {status}" for status in dict.fromkeys(statuses))
    return blocks(
        folded("Spec review: the reader and the author", inert(view.artifacts.text(SPEC_REVIEW))),
        folded(f"Critique: {tally}", bullets(map(inline, critique.lines()))),
    )


def critique_decision(view: RunView) -> str:
    critique, plan = view.artifacts.critique, view.artifacts.plan
    unresolved = [*map(render_action, critique.unresolved_actions()), *(f.render() for f in critique.blocking_flags())]
    reason = inline(critique.reason)
    if critique.course == "iterate":
        reason = f"The critique has had all its rounds, and the plan is still flagged. {reason}".strip()
    tasks = bullets(inline(f"Task {task.number}: {task.title}. {task.description}") for task in plan.tasks)
    return blocks(
        "### Choose what to do about the plan",
        reason,
        bullets(map(inline, unresolved)),
        folded("The plan as it stands", blocks(inert(plan.approach), tasks)),
        "**Reply:** `/revise …` says how to settle it (recommended) · `/waive reason` goes on with this plan, "
        "on the record · `/ask …` · `/cancel`",
    )
