"""Answer review threads. An agent checks each comment's claim, then makes a small fix or proposes a large one."""

from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from stages.delivery.upkeep.fixes import Fix, UpkeepResult, check_each_once, check_fix_goes_with
from stages.framework.artifacts.markdown_sections import blocks
from stages.framework.artifacts.plan import PLAN
from stages.framework.artifacts.spec import SPEC
from stages.framework.artifacts.steward import StewardRecord, ThreadAnswer
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.ports import ReviewThread
from stages.toolkit.base.excerpts import cut_middle
from stages.toolkit.base.untrusted import clean

THREADS_AT_ONCE = 20
LAST_COMMENTS = 10
MAX_COMMENT_CHARACTERS = 4000
_PROPOSED = "That is more than I change unasked. If you want it, comment `/revise …` on the pull request."
_NO_PLAN = "This pull request has no plan that I could add a fix to. Push the change, or open an issue for it."


class ThreadResponse(BaseModel):
    thread: int
    action: Literal["fix", "propose", "answer", "none"]
    reply: str = Field(default="", description="Posted in the thread. Leave it out only for `none`")
    fix: Fix | None = Field(default=None, description="Only for `fix`")

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        check_fix_goes_with(self.action, self.fix)
        if self.action != "none" and not self.reply.strip():
            raise ValueError("the thread needs a reply")
        return self


class ThreadResponses(BaseModel):
    responses: list[ThreadResponse]


async def answer_threads(context: StepContext, threads: list[ReviewThread]) -> UpkeepResult:
    artifacts, threads = context.artifacts, threads[:THREADS_AT_ONCE]
    claims = [claim for thread in threads if (claim := thread.claim)]
    if PLAN not in artifacts:
        record = StewardRecord.of(artifacts)
        told = {answer.thread for answer in record.answers}
        record.answers += [
            ThreadAnswer(thread=thread.id, comment=claim.id, text="" if thread.id in told else _NO_PLAN)
            for thread, claim in zip(threads, claims, strict=True)
        ]
        return UpkeepResult(record)

    async def accept(reply: AgentReply[ThreadResponses]) -> UpkeepResult:
        responses = sorted(reply.answer.responses, key=lambda response: response.thread)
        check_each_once("thread", len(threads), [response.thread for response in responses])
        upkeep = UpkeepResult(StewardRecord.of(artifacts), unattended=True)
        for thread, claim, response in zip(threads, claims, responses, strict=True):
            text = blocks(response.reply.strip(), _PROPOSED if response.action == "propose" else "")
            answer = ThreadAnswer(thread=thread.id, comment=claim.id, text="" if response.action == "none" else text)
            if response.fix:
                answer.task = upkeep.add_task(context, response.fix, "A review comment asks for this.")
                if claim.by_writer:
                    upkeep.unattended = False
            upkeep.record.answers.append(answer)
        return await upkeep.checked(context)

    inputs = {
        "documents": artifacts.documents(SPEC, PLAN),
        "threads": [_describe_thread(thread) for thread in threads],
    }
    return await ask_until_accepted(context, AgentRequest("thread_reader", ThreadResponses, inputs), accept)


def _describe_thread(thread: ReviewThread) -> str:
    place = f"line {thread.line}" if thread.line else "the whole file, or lines that have changed since"
    comments = [
        f"{'You' if comment.own else comment.by} wrote:\n{cut_middle(clean(comment.text), MAX_COMMENT_CHARACTERS)}"
        for comment in thread.comments[:1] + thread.comments[1:][-LAST_COMMENTS:]
    ]
    return blocks(f"On {thread.path}, {place}:", "\n".join(thread.hunk.splitlines()[-12:]), *comments)
