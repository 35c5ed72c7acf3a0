"""The two optional passes over a task whose tests pass: the simplifier and the spec check. Neither can fail it."""

from pydantic import BaseModel, Field

from stages.building.tasks.assignment import Assignment
from stages.building.tasks.build import BuildResult
from stages.building.tasks.green import GreenTree, check_green
from stages.framework.artifacts.markdown_sections import Line
from stages.framework.runtime.agent_calls import AgentRequest, ask
from stages.framework.runtime.stops import NeedsPerson, Refused
from stages.toolkit.agents.interface import GaveUp, LimitReached, MalformedAnswer
from stages.toolkit.base.excerpts import cut_middle

DIFF_CHARACTERS = 60_000
_NO_ANSWER = (GaveUp, LimitReached, MalformedAnswer)


class Simplified(BaseModel):
    summary: str = Field(description="What you simplified, or that nothing needed it")


class SpecNotes(BaseModel):
    notes: list[Line] = Field(max_length=10)


async def simplify(assignment: Assignment, built: BuildResult) -> GreenTree:
    """Return the simplified code, or the builder's if the simplifier's fails a check."""
    context, repository = assignment.context, assignment.context.repository
    if not context.rigor.simplifier or assignment.task.weight == "light":
        return built.green
    diff = await repository.diff(built.frozen.tree, built.green.tree)
    inputs = assignment.inputs() | {"diff": cut_middle(diff, DIFF_CHARACTERS), "tests": built.frozen.tests}
    try:
        reply = await ask(context, AgentRequest("simplifier", Simplified, inputs, built.green.tree))
        own = await repository.changed_paths(built.frozen.tree, built.green.tree)
        if strayed := set(await repository.changed_paths(built.green.tree, reply.tree)) - set(own):
            raise Refused(f"It touched {min(strayed)}, which is not the task's own.")
        if reply.tree == built.green.tree:
            return built.green
        return await check_green(assignment, built.frozen, reply.tree)
    except (Refused, NeedsPerson, *_NO_ANSWER) as cause:
        await context.ledger.record("dropped", f"simplifier: {cause}")
        return built.green


async def check_against_spec(assignment: Assignment, built: BuildResult) -> list[str]:
    """Return notes for the reviewers on where the task departs from the spec."""
    context = assignment.context
    if context.route.quick or context.rigor.reviewers == "none":  # its notes are for the reviewers
        return []
    diff = await context.repository.diff(assignment.parent, built.green.tree)
    inputs = assignment.inputs() | {
        "diff": cut_middle(diff, DIFF_CHARACTERS),
        "test_command": None,
        "may_change": context.consents,
    }
    try:
        return (await ask(context, AgentRequest("spec_checker", SpecNotes, inputs, built.green.tree))).answer.notes
    except _NO_ANSWER:
        return ["The spec check of this task gave no answer."]
