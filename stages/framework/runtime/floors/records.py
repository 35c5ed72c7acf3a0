"""Floors on what the run has recorded: its review, its proof and its audit log."""

from stages.framework.artifacts.audit import TraceRow, trace, unrecorded_gates
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors.floor import floor
from stages.toolkit.verify.result import Problem


@floor
async def no_open_blocker(context: StepContext) -> list[Problem]:
    """The current code has been reviewed, and no finding blocks it."""
    review = context.artifacts.review
    problems = [Problem(message=f"{finding.id} is open: {finding.title}") for finding in review.blockers()]
    if review.tree != await context.code():
        problems.append(Problem(message="The code has changed since it was reviewed."))
    return problems


@floor
async def north_star_resolved(context: StepContext) -> list[Problem]:
    actions = context.artifacts.critique.unresolved_actions()
    return [Problem(message=f"{action.id} is unresolved: {action.concern}") for action in actions]


@floor
async def accepted(context: StepContext) -> list[Problem]:
    """The blind tests, if there are any, have passed or been waived."""
    artifacts = context.artifacts
    if not artifacts.blind.tests or artifacts.acceptance.result(artifacts.review) in ("PASS", "WAIVED"):
        return []
    return [Problem(message="The blind tests have neither passed nor been waived.")]


async def traced(context: StepContext) -> list[TraceRow]:
    """Return the trace from each requirement to its commits on the branch."""
    commits = await context.repository.log(f"{context.branch.base_commit}..{context.branch.head}")
    return trace(context.artifacts, context.run.reference, {commit.sha: commit.body for commit in commits})


@floor
async def trace_unbroken(context: StepContext) -> list[Problem]:
    """Every requirement leads to a task, a commit and a result."""
    return [Problem(message=f"{link.requirement}: {link.broken}.") for link in await traced(context) if link.broken]


@floor
async def gates_recorded(context: StepContext) -> list[Problem]:
    """Every passed gate has its entry in the audit log."""
    return [
        Problem(message=f"The {gate} gate was passed, but the audit log has no record of that.")
        for gate in unrecorded_gates(context.run, await context.ledger.audit())
    ]
