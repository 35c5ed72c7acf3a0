"""How the spec and the plan were challenged, in words."""

from bot.messages.run_view import RunView
from stages.framework.artifacts.access import SPEC_REVIEW
from stages.framework.artifacts.critique import render_action
from stages.framework.artifacts.outline import blocks, bullets, folded
from stages.toolkit.base.untrusted import inert, inline


def challenges(view: RunView) -> str:
    """For the plan gate: a folded line for each."""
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
    standing = [*map(render_action, critique.unresolved_actions()), *(f.render() for f in critique.blocking_flags())]
    spent = (
        "The critique has had all its rounds, and the plan is still flagged." if critique.course == "iterate" else ""
    )
    tasks = bullets(inline(f"Task {task.number}: {task.title}. {task.description}") for task in plan.tasks)
    return blocks(
        "### Choose what to do about the plan",
        f"{spent} {inline(critique.reason)}".strip(),
        bullets(map(inline, standing)),
        folded("The plan as it stands", blocks(inert(plan.approach), tasks)),
        "**Reply:** `/revise …` says how to settle it (recommended) · `/waive reason` goes on with this plan, "
        "on the record · `/ask …` · `/cancel`",
    )
