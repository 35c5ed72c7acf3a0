"""Hold one round of a campaign's interview: update the brief, and ask the next questions."""

from stages.framework.artifacts.brief import BRIEF_MD, Brief
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors.run_floors import check_outcome
from stages.framework.runtime.stops import Refused
from stages.planning.prompt_inputs import planning_inputs

MAX_ROUNDS = 6


async def run(context: StepContext) -> Outcome:
    this_round = context.artifacts.brief.round + 1
    may_ask = this_round < MAX_ROUNDS
    inputs = await planning_inputs(context) | {"previous_brief": context.artifacts.text(BRIEF_MD), "may_ask": may_ask}

    async def accept(reply: AgentReply[Brief]) -> Outcome:
        if reply.answer.questions and not may_ask:
            raise Refused("The interview is over. Settle those questions yourself, as decisions.")
        brief = reply.answer.model_copy(update={"round": this_round})
        return await check_outcome(context, Outcome(artifacts=brief.artifacts(), open_questions=len(brief.questions)))

    return await ask_until_accepted(context, AgentRequest("interviewer", Brief, inputs), accept)
