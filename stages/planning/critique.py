"""Hold one round of critique of the plan. The manifest sends the plan back to the planner, and limits the rounds."""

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
    # Each attempt of the planner earns a round, even if it changed nothing. Repeating this step alone does not.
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
    """Start the counts again if the plan had passed, or a person has made a request since the last round."""
    a_person_spoke = critique.requests != requests
    if a_person_spoke or critique.course == "proceed":
        critique.rounds, critique.tiebreaks, critique.requests = [], 0, requests
    if a_person_spoke:
        for action in critique.actions:
            action.halt = ""


async def _hold_round(context: StepContext, critique: Critique) -> tuple[CritiqueVerdict, str]:
    """Ask the critics and then the judge. Return the verdict and its reason."""
    if critique.rounds and not context.rigor.judge:
        if critique.unresolved_actions():
            return "escalate", "The one revision left a North Star action unresolved."
        return "proceed", ""
    await ask_critics(context, critique)
    if halts := [f"{action.id}, as {action.halt}" for action in critique.unresolved_actions() if action.halt]:
        return "escalate", f"The North Star halts the run on {'; and on '.join(halts)}."
    reason = ""
    if context.rigor.judge and critique.open_flags():
        verdict, reason = await ask_judge(context, critique)
        if verdict != "proceed":
            return verdict, reason
    if critique.blockers():  # the judge cannot proceed past these
        return "iterate", ""
    return "proceed", reason
