"""One round of a campaign's interview: the brief as it stands, and the next questions."""

from stages.framework.artifacts.brief import BRIEF_MD, Brief
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime import agent_calls
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors.run_floors import check_outcome
from stages.framework.runtime.stops import Refused
from stages.planning.prompt_inputs import planning_inputs

MAX_ROUNDS = 6


async def run(context: StepContext) -> Outcome:
    this_round = context.artifacts.brief.round + 1
    may_ask = this_round < MAX_ROUNDS
    inputs = await planning_inputs(context) | {"previous_brief": context.artifacts.text(BRIEF_MD), "may_ask": may_ask}

    async def accept(reply: agent_calls.AgentReply[Brief]) -> Outcome:
        if reply.answer.questions and not may_ask:
            raise Refused("The interview is over. Settle those questions yourself, as decisions.")
        brief = reply.answer.model_copy(update={"round": this_round})
        return await check_outcome(context, Outcome(artifacts=brief.artifacts(), open_questions=len(brief.questions)))

    return await agent_calls.ask_until_accepted(context, agent_calls.AgentRequest("interviewer", Brief, inputs), accept)
