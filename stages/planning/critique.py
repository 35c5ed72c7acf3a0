"""One round of critique. The manifest sends the plan back to its author, and bounds how often."""

from stages.framework.artifacts.critique import IDLE_ROUNDS, Critique, CritiqueVerdict, stalled
from stages.framework.artifacts.plan import PLAN
from stages.framework.artifacts.spec import SPEC
from stages.framework.engine.checkpoint import digest
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.context import StepContext
from stages.planning.critics.judge import ask_judge
from stages.planning.critics.panel import ask_critics


async def run(context: StepContext) -> Outcome:
    artifacts, planning = context.artifacts, context.run.step_of("plan")
    critique = artifacts.critique.model_copy(deep=True)
    # A revision that changed nothing is still a round, and a step that was only set aside is not.
    revision = digest(artifacts.text(SPEC), artifacts.text(PLAN), planning and planning.attempt)
    if critique.heard != revision:
        _begin_round(critique, len(artifacts.requests))
        critique.course, critique.reason = await _hold_round(context, critique)
        critique.heard = revision
        critique.rounds.append(critique.blockers())
        if critique.course == "iterate" and stalled(critique.rounds):
            critique.course, critique.reason = "escalate", f"{IDLE_ROUNDS} revisions in a row made no progress."
    if critique.course == "proceed":
        for flag in critique.open_flags():
            flag.status = "noted"
    return Outcome(critique.course, critique.artifacts())


def _begin_round(critique: Critique, requests: int) -> None:
    a_person_spoke = critique.requests != requests
    if a_person_spoke or critique.course == "proceed":
        critique.rounds, critique.tiebreaks, critique.requests = [], 0, requests
    for action in critique.actions if a_person_spoke else []:
        action.halt = ""


async def _hold_round(context: StepContext, critique: Critique) -> tuple[CritiqueVerdict, str]:
    if critique.rounds and not context.rigor.judge:
        unresolved = critique.unresolved_actions()
        return ("escalate", "The one revision left a North Star action unresolved.") if unresolved else ("proceed", "")
    await ask_critics(context, critique)
    if halts := [f"{action.id}, as {action.halt}" for action in critique.unresolved_actions() if action.halt]:
        return "escalate", f"The North Star halts the run on {'; and on '.join(halts)}."
    course, reason = await ask_judge(context, critique) if context.rigor.judge and critique.open_flags() else (None, "")
    if course in (None, "proceed"):  # no judge's word gets past what still blocks
        return ("iterate", "") if critique.blockers() else ("proceed", reason)
    return course, reason
