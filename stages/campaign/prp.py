"""Write a campaign's product requirement prompt (PRP): its goal, its approach, and how each scenario is validated."""

from pydantic import BaseModel, Field

from stages.framework.artifacts.brief import BRIEF_MD, DESIGN, PRP
from stages.framework.artifacts.markdown_sections import Line, Prose, bullets, document
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.commits import commit_specs
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors.run_floors import check_outcome
from stages.planning.prompt_inputs import planning_inputs


class Prp(BaseModel):
    goal: Prose
    reason: Prose
    context: list[Line]
    approach: list[Line]
    validation: list[Line] = Field(description="One for each scenario, beginning with its id")

    def render(self) -> str:
        lists = {"Context": self.context, "Approach": self.approach, "Validation": self.validation}
        sections = {"Goal": self.goal, "Reason": self.reason} | {name: bullets(texts) for name, texts in lists.items()}
        return document("Product requirement prompt", "", sections)


async def run(context: StepContext) -> Outcome:
    documents = context.artifacts.documents(BRIEF_MD, DESIGN)
    inputs = await planning_inputs(context) | {"documents": documents, "previous_prp": context.artifacts.text(PRP)}

    async def accept(reply: AgentReply[Prp]) -> Outcome:
        artifacts = {PRP: reply.answer.render()}
        head = await commit_specs(context.with_artifacts(artifacts), "add the PRP")
        return await check_outcome(context, Outcome(artifacts=artifacts, head=head))

    return await ask_until_accepted(context, AgentRequest("prp_writer", Prp, inputs), accept)
