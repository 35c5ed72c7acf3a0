"""Floors on the run's own records."""

from stages.framework.artifacts.audit import Link, trace, unrecorded_gates
from stages.framework.runtime.context import Context
from stages.toolkit.verify.result import Problem


async def no_open_blocker(context: Context) -> list[Problem]:
    review = context.dossier.review
    problems = [Problem(message=f"{finding.id} is open: {finding.title}") for finding in review.blockers()]
    if review.tree != await context.code():
        problems.append(Problem(message="The code has changed since it was reviewed."))
    return problems


async def north_star_resolved(context: Context) -> list[Problem]:
    actions = context.dossier.critique.unresolved_actions()
    return [Problem(message=f"{action.id} is unresolved: {action.concern}") for action in actions]


async def accepted(context: Context) -> list[Problem]:
    dossier = context.dossier
    if not dossier.blind.tests or dossier.acceptance.result(dossier.review) in ("PASS", "WAIVED"):
        return []
    return [Problem(message="The blind tests have neither passed nor been waived.")]


async def traced(context: Context) -> list[Link]:
    commits = await context.repository.log(f"{context.branch.base_commit}..{context.branch.head}")
    return trace(context.dossier, context.run.reference, {commit.sha: commit.body for commit in commits})


async def trace_unbroken(context: Context) -> list[Problem]:
    return [Problem(message=f"{link.requirement}: {link.broken}.") for link in await traced(context) if link.broken]


async def gates_recorded(context: Context) -> list[Problem]:
    return [
        Problem(message=f"The {gate} gate was passed, but the audit log has no record of that.")
        for gate in unrecorded_gates(context.run, await context.ledger.audit())
    ]
