"""Update the notes in `.context/` that the change has made untrue."""

from pydantic import BaseModel, Field

from stages.framework.artifacts.access import CONTEXT_SYNC
from stages.framework.artifacts.markdown_sections import Prose
from stages.framework.artifacts.review import REVIEW
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.commits import commit_code
from stages.framework.runtime.context import StepContext
from stages.repo_notes.files import context_paths, notes_folder, stamped
from stages.review.reviewers.rounds import carry_review_over
from stages.toolkit.base.excerpts import cut_middle
from stages.toolkit.base.untrusted import fenced

DIFF_CHARACTERS = 60_000
NOTES_BYTES = 30_000


class KeeperAnswer(BaseModel):
    reason: Prose = Field(description="What had become untrue, or that nothing had")


async def run(context: StepContext) -> Outcome:
    before = await context.code()
    notes = await context_paths(context, before)
    if not notes:
        return Outcome("skipped")
    repository, folder = context.repository, await notes_folder(context)
    old, new = [await repository.without(tree, folder) for tree in (await context.base_code(), before)]
    diff, texts = await repository.diff(old, new), await repository.read_many(before, notes)
    shown = {
        path: text.decode(errors="replace") if len(text) * len(notes) <= NOTES_BYTES else ""
        for path, text in texts.items()
    }

    async def accept(reply: AgentReply[KeeperAnswer]) -> Outcome:
        tree, changed = await stamped(context, reply.tree)
        if not changed:
            return Outcome()
        head = await commit_code(context, tree, "docs", "update .context", reply.answer.reason)
        artifacts = {
            CONTEXT_SYNC: f"{reply.answer.reason}\n\n{fenced(await context.repository.diff(before, tree), 'diff')}\n"
        }
        if REVIEW in context.artifacts:
            artifacts[REVIEW] = await carry_review_over(context, head)
        return Outcome(artifacts=artifacts, head=head)

    return await ask_until_accepted(
        context,
        AgentRequest("context_keeper", KeeperAnswer, {"notes": shown, "diff": cut_middle(diff, DIFF_CHARACTERS)}),
        accept,
    )
