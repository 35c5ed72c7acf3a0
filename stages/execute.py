"""Run one step: its entry floors, its stage, and the floors on its outcome."""

from stages.framework.engine.checkpoint import Origin, Step, WaitFor
from stages.framework.engine.manifest import Undeclared
from stages.framework.engine.outcome import Handoff, Outcome
from stages.framework.runtime.commits import load_commits, save_commit
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors.run_floors import check_floors, check_outcome
from stages.framework.runtime.stops import NeedsPerson, Refused, blocked, enforce
from stages.registry import stage_function
from stages.toolkit.agents.interface import AgentFailed, BudgetReached
from stages.toolkit.project.project import SetupFailed
from stages.toolkit.verify.operator_secrets import scan_for_values
from stages.toolkit.verify.secrets import scan_commits


async def execute(context: StepContext) -> Outcome:
    """Run a step and return its outcome. A failure that a person can act on becomes a handoff."""
    try:
        return await _between_floors(context)
    except NeedsPerson as stop:
        handoff = stop.handoff
    except BudgetReached as reached:
        handoff = Handoff(WaitFor.BUDGET, str(reached))
    except AgentFailed as failure:
        handoff = Handoff(WaitFor.BLOCKED, str(failure))
    except SetupFailed as failure:
        handoff = blocked("The repository's set-up failed.", str(failure)).handoff
    except Refused as refusal:
        handoff = blocked("A floor refused this step.", str(refusal)).handoff
    except Undeclared as fault:
        handoff = blocked(f"The stage `{context.step.stage}` does not match `pipeline.toml`.", str(fault)).handoff
    return failed(context.step, handoff)


def failed(step: Step, handoff: Handoff) -> Outcome:
    """Return the outcome of a step that failed. An aside must not block the run, so it only replies."""
    if step.origin is Origin.ASIDE:
        return Outcome("failed", reply=f"I could not answer. {handoff.message}")
    return Outcome(handoff=handoff)


async def _between_floors(context: StepContext) -> Outcome:
    """Run the stage and its floors, then scan its commits for secrets and save them."""
    if context.run.branch:
        await load_commits(context, context.branch.base_commit, context.branch.head)
    await check_floors(context, context.stage.entry_floors)
    outcome = await stage_function(context.step.stage)(context)
    await check_outcome(context, outcome)
    if outcome.head and outcome.head != context.branch.head:
        if context.step.origin is not Origin.INTERRUPT:  # what a person pushed is on the forge already
            consents = context.after(outcome).consents
            enforce([await scan_commits(context.repository, context.branch.head, outcome.head, allow=consents)])
        if context.secrets:
            branch = outcome.branch or context.branch
            known = [commit for commit in (context.branch.head, branch.base_commit, branch.pushed) if commit]
            enforce([await scan_for_values(context.repository, outcome.head, known, context.secrets)])
        await save_commit(context, outcome.head)
    return outcome
