"""Have the builder make a task's tests pass.

If the builder disputes a test, the tester answers once. A second dispute goes to a person.
"""

from dataclasses import dataclass

from pydantic import BaseModel, Field

from stages.building.tasks.assignment import Assignment
from stages.building.tasks.green import GreenTree, check_green
from stages.building.tasks.red import CONSENT_FIELD, FrozenTests, write_tests
from stages.framework.artifacts.markdown_sections import Line
from stages.framework.artifacts.proof import Discovery
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted, discard
from stages.framework.runtime.stops import blocked


class BuilderAnswer(BaseModel):
    commit_subject: Line
    summary: Line = Field(description="What changed and why, in one or two sentences")
    needs_consent: str = Field(default="", description=CONSENT_FIELD)
    wrong_test: str = Field(default="", description="Only if a test contradicts the requirements: which, and why")


class ChildsBuilderAnswer(BuilderAnswer):
    discovered: list[Discovery] = Field(
        default=[], max_length=3, description="Real faults that you saw outside this task"
    )


@dataclass(frozen=True)
class BuildResult:
    frozen: FrozenTests
    reply: AgentReply[BuilderAnswer]
    green: GreenTree


async def build(assignment: Assignment) -> BuildResult:
    """Write the task's tests and its code, and return both once they pass."""
    tested = assignment.task.proof == "test"
    frozen = await write_tests(assignment) if tested else FrozenTests(assignment.parent)
    first = await _try_building(assignment, frozen)
    if isinstance(first, BuildResult):
        return first
    if not tested:  # there is no tester to answer
        await discard(assignment.context, [first])
        message = f"The builder of task {assignment.task.number} holds an existing test to be wrong."
        raise blocked(f"{message} If it is, `/revise` the plan to name it.", first.answer.wrong_test)
    frozen = await write_tests(assignment, frozen, first.answer.wrong_test)
    second = await _try_building(assignment, frozen, dispute=first.answer.wrong_test)
    if isinstance(second, BuildResult):
        return second
    await discard(assignment.context, [first, second])
    sides = f"Builder: {second.answer.wrong_test}\n\nTester: {frozen.stands_by or 'I changed the test once.'}"
    raise blocked(f"The builder and the tester of task {assignment.task.number} disagree about a test.", sides)


async def _try_building(
    assignment: Assignment, frozen: FrozenTests, dispute: str = ""
) -> BuildResult | AgentReply[BuilderAnswer]:
    """Return the accepted work, or the builder's reply if it disputes a test."""
    context = assignment.context
    inputs = assignment.inputs() | {
        "tests": frozen.tests,
        "subjects": (await context.conventions()).subjects,
        "dispute": dispute,
        "stands_by": frozen.stands_by,
    }

    async def accept(reply: AgentReply[BuilderAnswer]) -> BuildResult | AgentReply[BuilderAnswer]:
        if reply.answer.wrong_test:
            return reply
        green = await check_green(assignment, frozen, reply.tree, reply.answer.needs_consent)
        await context.ledger.record("green", f"{len(frozen.tests)} passing after it, and verification passes")
        return BuildResult(frozen, reply, green)

    answer = ChildsBuilderAnswer if context.run.parent else BuilderAnswer
    return await ask_until_accepted(
        context, AgentRequest("builder", answer, inputs, frozen.tree, assignment.tier), accept
    )
