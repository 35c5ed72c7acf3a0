"""Updates only the `.context/` files that the diff made untrue."""

from pydantic import BaseModel, Field

from stages.context_files import context_paths, stamped
from stages.documents.dossier import CONTEXT_SYNC
from stages.documents.outline import Prose
from stages.documents.review import REVIEW
from stages.engine.outcome import Outcome
from stages.floors.ladder.report import shortened
from stages.reviewing.rounds import climb_branch, with_ladder
from stages.step.calls import Brief, Reply, insist
from stages.step.commits import commit_code
from stages.step.context import Context
from stages.step.stops import enforce
from stages.untrusted import fenced

DIFF_CHARACTERS = 60_000


class Synced(BaseModel):
    reason: Prose = Field(description="What had become untrue, or that nothing had")


async def run(context: Context) -> Outcome:
    before = await context.code()
    notes = await context_paths(context, before)
    if not notes:
        return Outcome("skipped")
    diff = await context.repository.diff(await context.code(context.branch.base_commit), before)

    async def judge(reply: Reply[Synced]) -> Outcome:
        tree, changed = await stamped(context, reply.tree)
        if not changed:
            return Outcome()
        head = await commit_code(context, tree, "docs", "update .context", reply.answer.reason)
        artifacts = {
            CONTEXT_SYNC: f"{reply.answer.reason}\n\n{fenced(await context.repository.diff(before, tree), 'diff')}\n"
        }
        if REVIEW in context.dossier:
            artifacts[REVIEW] = await _review_carried_over(context.after(Outcome(head=head)), before)
        return Outcome(artifacts=artifacts, head=head)

    return await insist(
        context, Brief("context_keeper", Synced, {"notes": notes, "diff": shortened(diff, DIFF_CHARACTERS)}), judge
    )


async def _review_carried_over(context: Context, before: str) -> str:
    """The ladder runs again, and the review is kept."""
    ladder = await climb_branch(context)
    enforce(ladder.results)
    review = await with_ladder(context, ladder)
    if review.reviewed_tree == before:
        review.reviewed_tree = review.tree
    return review.model_dump_json(indent=1)
