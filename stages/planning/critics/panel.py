"""Ask the critics: one for all lenses, or one for each. A critic that gives no answer blocks the step."""

from pydantic import BaseModel, Field

from stages.framework.artifacts.access import STORY
from stages.framework.artifacts.critique import Critique, Flag, render_action
from stages.framework.artifacts.markdown_sections import Line
from stages.framework.artifacts.north_star import Action, Concern, plan_sections
from stages.framework.artifacts.plan import PLAN
from stages.framework.artifacts.spec import SPEC
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted, side_by_side
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.north_star import check_cited_questions, north_star_inputs

LENSES = ("intent", "scope", "reach", "order", "proof")
EVERY_LENS = "all"


class Objection(BaseModel):
    blocking: bool = Field(description="The plan must not be built as it is")
    title: Line
    detail: Line = Field(description="What goes wrong, the evidence, and what would mend it")
    reopens: str | None = Field(default=None, description="The id of the resolved flag that this is, if it is one")


class Criticism(BaseModel):
    flags: list[Objection] = Field(max_length=10)
    resolved: list[str] = Field(default=[], description="Of the open flags that you were asked to check, those mended")


class NorthStarCriticism(Criticism):
    actions: list[Concern] = Field(max_length=10)


def critique_inputs(context: StepContext, critique: Critique) -> dict[str, object]:
    """Return the prompt variables that every role of the critique is given."""
    artifacts = context.artifacts
    return {
        "documents": artifacts.documents(STORY, SPEC, PLAN),
        "requests": artifacts.requests,
        "built": artifacts.proof.numbers(),
        "actions": [render_action(action) for action in critique.unresolved_actions()],
        "round": len(critique.rounds) + 1,
    }


async def ask_critics(context: StepContext, critique: Critique) -> None:
    """Ask the critics, and record in `critique` what they resolve and what they raise."""
    lenses = LENSES if context.rigor.critics == "each_lens" else (EVERY_LENS,)
    answers = await side_by_side(_ask_critic(context, critique, lens) for lens in lenses)
    for lens, answer in zip(lenses, answers, strict=True):
        for flag in critique.open_flags():
            if flag.lens == lens and flag.id in [name.strip().upper() for name in answer.resolved]:
                flag.status = "resolved"
    for lens, answer in zip(lenses, answers, strict=True):
        for objection in answer.flags:
            raise_flag(critique, objection, lens)
        if isinstance(answer, NorthStarCriticism):
            for concern in answer.actions:
                await _raise_action(context, critique, concern)


async def _ask_critic(context: StepContext, critique: Critique, lens: str) -> Criticism:
    own = [flag for flag in critique.open_flags() if flag.lens == lens]
    inputs = critique_inputs(context, critique) | north_star_inputs(context)
    inputs |= {
        "lens": lens,
        "open_flags": own,
        "earlier": [line for line in critique.lines() if line not in [flag.render() for flag in own]],
    }

    async def accept(reply: AgentReply[Criticism]) -> Criticism:
        if isinstance(reply.answer, NorthStarCriticism):
            check_cited_questions(context, reply.answer.actions)
        return reply.answer

    answer = NorthStarCriticism if context.artifacts.star_questions else Criticism
    return await ask_until_accepted(context, AgentRequest("critic", answer, inputs, seat=lens), accept)


def raise_flag(critique: Critique, objection: Objection, lens: str) -> None:
    """Record an objection, or reopen the flag that it repeats. An overruled or waived flag stays closed."""
    named, title = (objection.reopens or "").strip().upper(), objection.title.casefold()
    earlier = next((flag for flag in critique.flags if named == flag.id or title == flag.title.casefold()), None)
    if earlier is None:
        fields = objection.model_dump(exclude={"reopens"})
        critique.flags.append(Flag(id=f"C{len(critique.flags) + 1}", lens=lens, **fields))
    elif earlier.status not in ("overruled", "waived"):
        if earlier.status == "resolved":
            earlier.reopened += 1
        earlier.status, earlier.detail = "open", objection.detail
        earlier.blocking = earlier.blocking or objection.blocking


async def _raise_action(context: StepContext, critique: Critique, concern: Concern) -> None:
    """Record a North Star concern, unless it repeats one that is open or waived."""

    def gist(of: Concern) -> tuple[object, ...]:
        return of.question, of.type, of.category, of.concern.casefold(), of.blocks

    if any(action.status != "resolved" and gist(action) == gist(concern) for action in critique.actions):
        return
    artifacts = context.artifacts
    places = [*plan_sections(artifacts.text(PLAN)), *artifacts.plan.files()]
    halt = concern.why_it_halts([*places, *await context.repository.files(context.branch.head)])
    critique.actions.append(Action(**dict(concern), id=f"N{len(critique.actions) + 1}", halt=halt))
