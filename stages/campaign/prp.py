"""A campaign's product requirement prompt."""

from pydantic import BaseModel, Field

from stages.framework.artifacts.brief import BRIEF_MD, DESIGN, PRP
from stages.framework.artifacts.outline import Line, Prose, bullets, document
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.agent_calls import Brief, Reply, insist
from stages.framework.runtime.commits import commit_specs
from stages.framework.runtime.context import Context
from stages.framework.runtime.floors.registry import check_outcome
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


async def run(context: Context) -> Outcome:
    documents = context.dossier.documents(BRIEF_MD, DESIGN)
    inputs = await planning_inputs(context) | {"documents": documents, "previous_prp": context.dossier.text(PRP)}

    async def judge(reply: Reply[Prp]) -> Outcome:
        artifacts = {PRP: reply.answer.render()}
        head = await commit_specs(context.having(artifacts), "add the PRP")
        return await check_outcome(context, Outcome(artifacts=artifacts, head=head))

    return await insist(context, Brief("prp_writer", Prp, inputs), judge)
