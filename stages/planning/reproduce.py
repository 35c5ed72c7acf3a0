"""For a bug, write a test that fails on the base, before anything is planned."""

from pydantic import BaseModel, Field

from stages.building.tasks.dependency_files import refuse_unplanned_dependency_edits
from stages.building.tasks.red import check_red
from stages.framework.artifacts.access import REPRODUCTION, STORY, Reproduction
from stages.framework.artifacts.spec import SPEC
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.commits import keep_tree
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import Refused
from stages.toolkit.verify.red_green import ClaimedTest


class ReproducerAnswer(BaseModel):
    test: str | None = Field(description="The failing test's id, or null if you could not reproduce the bug")
    tried: str = Field(description="What you tried, in a sentence or two")


async def run(context: StepContext) -> Outcome:
    artifacts = context.artifacts
    if artifacts.spec.kind != "bug" or not artifacts.survey.test_command:
        cleared = {REPRODUCTION: ""} if REPRODUCTION in artifacts else {}  # an earlier spec may have been a bug's
        return Outcome("skipped", cleared)
    if artifacts.proof.tasks:  # the bug may be fixed by now, so the earlier result is kept
        return Outcome()
    before = await context.code()
    inputs = {
        "story": artifacts.text(STORY),
        "spec": artifacts.text(SPEC),
        "test_command": artifacts.survey.test_command,
    }

    async def accept(reply: AgentReply[ReproducerAnswer]) -> Reproduction:
        test = reply.answer.test
        if not test:
            return Reproduction(message=reply.answer.tried)
        await refuse_unplanned_dependency_edits(context, before, reply.tree)
        red = await check_red(context, before, before, reply.tree, [ClaimedTest(test=test, new_behaviour=True)])
        if red.failures[test].kind == "missing name":
            raise Refused("The test fails on a name that does not exist yet. Show the bug through today's code.")
        await keep_tree(context, red.tree)
        return Reproduction(test=test, message=red.failures[test].message, before=before, after=red.tree)

    reproduction = await ask_until_accepted(context, AgentRequest("reproducer", ReproducerAnswer, inputs), accept)
    return Outcome(artifacts={REPRODUCTION: reproduction.model_dump_json(indent=1)})
