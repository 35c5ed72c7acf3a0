"""Write `design.md`, for the `design` and `refine_design` stages."""

from pydantic import BaseModel, Field

from stages.framework.artifacts.access import DESCRIPTION
from stages.framework.artifacts.brief import BRIEF_MD, DESIGN, PRP
from stages.framework.artifacts.markdown_sections import Line, Prose, blocks, bullets, document
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.commits import commit_specs
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors.run_floors import check_outcome
from stages.planning.prompt_inputs import planning_inputs
from stages.toolkit.base.untrusted import fenced, inert


class DecisionRecord(BaseModel):
    title: Line
    context: Line
    decision: Line
    consequences: Line


class Design(BaseModel):
    overview: Prose
    components: list[Line] = Field(description="Each new or changed part: its path, its job and its public signatures")
    diagram: str = Field(description="Mermaid source that begins with C4Container or C4Component")
    decisions: list[DecisionRecord]
    risks: list[Line] = []

    def render(self) -> str:
        records = [
            blocks(
                f"### ADR {number}: {record.title}",
                bullets(
                    [
                        f"Context: {record.context}",
                        f"Decision: {record.decision}",
                        f"Consequences: {record.consequences}",
                    ]
                ),
            )
            for number, record in enumerate(self.decisions, 1)
        ]
        sections = {
            "Overview": self.overview,
            "Components": bullets(self.components),
            "Diagram": fenced(self.diagram.strip(), "mermaid"),
            "Decision records": blocks(*records),
            "Risks": bullets(self.risks),
        }
        return document("Design", "", sections)


class Refinement(BaseModel):
    design: Design | None = Field(description="The whole design, or null if it already agrees with the PRP")


def draft_description(summary: str) -> dict[str, str]:
    """Return the description that a campaign's pull request has while it is a draft."""
    return {
        DESCRIPTION: blocks(
            inert(summary), "This draft carries the documents. It is readied once every child is delivered."
        )
    }


async def write_design(context: StepContext, refining: bool) -> Outcome:
    """Have the designer write the design, or with `refining` bring it into line with the PRP."""
    artifacts = context.artifacts
    inputs = await planning_inputs(context) | {
        "brief": artifacts.text(BRIEF_MD),
        "previous_design": artifacts.text(DESIGN),
        "prp": artifacts.text(PRP) if refining else "",
    }

    async def outcome(design: Design | None) -> Outcome:
        written = draft_description(artifacts.brief.summary) | ({DESIGN: design.render()} if design else {})
        head = await commit_specs(
            context.with_artifacts(written), "refine the design" if refining else "add the design"
        )
        return await check_outcome(context, Outcome(artifacts=written, head=head))

    async def accept_design(reply: AgentReply[Design]) -> Outcome:
        return await outcome(reply.answer)

    async def accept_refinement(reply: AgentReply[Refinement]) -> Outcome:
        return await outcome(reply.answer.design)

    if refining:
        return await ask_until_accepted(context, AgentRequest("designer", Refinement, inputs), accept_refinement)
    return await ask_until_accepted(context, AgentRequest("designer", Design, inputs), accept_design)
