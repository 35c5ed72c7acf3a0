"""Floors on the run's own records."""

from stages.engine.waits import gate_digest
from stages.floors.result import Problem
from stages.step.context import Context


async def no_open_blocker(context: Context) -> list[Problem]:
    review = context.dossier.review
    problems = [Problem(message=f"{finding.id} is open: {finding.title}") for finding in review.blockers()]
    if review.tree != await context.code():
        problems.append(Problem(message="The code has changed since it was reviewed."))
    return problems


async def gates_recorded(context: Context) -> list[Problem]:
    recorded = {entry.digest for entry in await context.ledger.audit() if entry.event == "gate_passed"}
    return [
        Problem(message=f"The {step.gate} gate was passed, but the audit log has no record of that.")
        for step in context.run.steps.values()
        if step.gate and step.complete and gate_digest(step.gate, step.inputs) not in recorded
    ]
