"""`/ask`: answer a question about the plan or the change, and change nothing."""

from pydantic import BaseModel

from stages.framework.engine.outcome import Outcome
from stages.framework.engine.params import CommandParams
from stages.framework.runtime.agent_calls import AgentRequest, ask
from stages.framework.runtime.context import StepContext


class Explanation(BaseModel):
    text: str


async def run(context: StepContext) -> Outcome:
    base = context.branch.base_commit
    inputs = {
        "documents": context.artifacts.spec_files("story") | context.artifacts.spec_files("campaign"),
        "base": base if await context.code(base) != await context.code() else "",
        "question": context.params(CommandParams).text,
    }
    return Outcome(reply=(await ask(context, AgentRequest("explainer", Explanation, inputs))).answer.text)
