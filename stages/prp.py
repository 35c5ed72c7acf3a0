"""A campaign's product requirement prompt."""

from pydantic import BaseModel, Field

from stages.documents.brief import BRIEF_MD, DESIGN, PRP
from stages.documents.outline import Line, Prose, bullets, document
from stages.engine.outcome import Outcome
from stages.floors.named import check_outcome
from stages.planning import planning_inputs
from stages.step.calls import Brief, Reply, insist
from stages.step.commits import commit_specs
from stages.step.context import Context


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
