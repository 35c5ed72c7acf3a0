"""Merge the base into a run's branch. An agent resolves any conflict, and history is never rewritten."""

from pydantic import BaseModel, Field

from stages.building.tasks.green import ask_consent_if_enough, verify_tree
from stages.building.tasks.red import CONSENT_FIELD
from stages.framework.artifacts.markdown_sections import Line
from stages.framework.artifacts.plan import PLAN
from stages.framework.artifacts.workflows import WORKFLOWS
from stages.framework.engine.checkpoint import Branch
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import blocked, enforce
from stages.toolkit.base.excerpts import cut_middle
from stages.toolkit.base.untrusted import code, plain
from stages.toolkit.git.merge import MergeResult
from stages.toolkit.git.repository import Repository
from stages.toolkit.verify.result import FloorResult, Problem

MAX_CONFLICTS = 50
MAX_DIFF_CHARACTERS = 30_000


class ResolverAnswer(BaseModel):
    summary: Line = Field(description="How you reconciled the two sides, in one or two sentences")
    needs_consent: str = Field(default="", description=CONSENT_FIELD)


async def try_merge(repository: Repository, branch: Branch, tip: str) -> MergeResult:
    """Merge `tip` with the branch, without moving it.

    The merge starts from the recorded base commit. After a squash, git's own merge base would be too early.
    """
    return await repository.merge(branch.base_commit, branch.head, tip)


async def conflicts_with(repository: Repository, branch: Branch, tip: str | None) -> bool:
    """Whether the branch conflicts with this commit of its base."""
    return bool(tip and tip != branch.base_commit and (await try_merge(repository, branch, tip)).conflicts)


async def merge_base_in(context: StepContext, base: str | None = None) -> Branch:
    """Return the branch with its base merged in. With `base`, that branch becomes the new base."""
    repository, branch = context.repository, context.branch
    base = base or branch.base
    tip = await context.forge.fetch_branch(base)
    if tip is None:
        raise blocked(f"The branch {code(base)}, into which this work goes, is gone. Restore it.")
    moved = branch.model_copy(update={"base": base, "base_commit": tip})
    if tip == branch.base_commit or await repository.is_ancestor(tip, branch.head):
        return moved
    if (branch.head == branch.base_commit and not branch.pushed) or await repository.is_ancestor(branch.head, tip):
        return moved.model_copy(update={"head": tip})
    merge = await try_merge(repository, branch, tip)
    tree, summary = await _resolve(context, moved, merge) if merge.conflicts else (merge.tree, "")
    message = plain(f"Merge {base} into {branch.name or 'this branch'}\n\n{summary}")
    return moved.model_copy(update={"head": await repository.commit(tree, [branch.head, tip], message, context.author)})


async def _resolve(before: StepContext, moved: Branch, merge: MergeResult) -> tuple[str, str]:
    """Have an agent resolve the conflicts, and check its work. Return the tree and the agent's summary."""
    repository, old = before.repository, before.branch
    if len(merge.conflicts) > MAX_CONFLICTS or any(path.startswith(WORKFLOWS) for path in merge.conflicts):
        raise blocked(
            f"This conflicts with {code(moved.base)}, and I resolve no workflow and at most {MAX_CONFLICTS} files. "
            "Merge it in yourself, and push.",
            "\n".join(merge.conflicts[: 2 * MAX_CONFLICTS]),
        )
    # With no plan to name them, the expectations that may change are those that the branch has changed already.
    changed = [] if PLAN in before.artifacts else await repository.changed_paths(old.base_commit, old.head)
    context = before.after(Outcome(branch=moved)).consenting_to(changed)
    base, marked = await context.code(moved.base_commit), await context.code(merge.tree)
    project = await context.project()
    installable = not any(map(project.is_manifest, merge.conflicts))  # no package manager reads conflict markers

    async def accept(reply: AgentReply[ResolverAnswer]) -> tuple[str, str]:
        edited = await repository.changed_paths(marked, reply.tree)
        enforce([FloorResult.of("merge", await _unresolved(repository, merge, reply.tree, edited))])
        tree = await project.refresh_lock(reply.tree) if any(map(project.is_manifest, edited)) else reply.tree
        tree = await project.tidy(tree, edited)
        results, _ = await verify_tree(context, base, tree, [])
        if reason := reply.answer.needs_consent:
            await ask_consent_if_enough(context, results, base, tree, reason)
        enforce(results)
        spec_files = await repository.changed_paths(marked, merge.tree)
        return await repository.with_paths_from(tree, old.head, spec_files), reply.answer.summary

    async def diff_from_base(rev: str) -> str:
        return cut_middle(await repository.diff(old.base_commit, rev, merge.conflicts), MAX_DIFF_CHARACTERS)

    theirs = await repository.log(f"{old.base_commit}..{moved.base_commit}", merge.conflicts, limit=20)
    inputs = {
        "purpose": context.artifacts.intent,
        "conflicts": merge.conflicts,
        "ours": await diff_from_base(old.head),
        "theirs": await diff_from_base(moved.base_commit),
        "their_subjects": [commit.subject for commit in theirs],
        "test_command": context.artifacts.survey.test_command if installable else None,
    }
    return await ask_until_accepted(
        context, AgentRequest("conflict_resolver", ResolverAnswer, inputs, marked, installable=installable), accept
    )


async def _unresolved(repository: Repository, merge: MergeResult, tree: str, edited: list[str]) -> list[Problem]:
    """Return the files that still have conflict markers, and the workflows that the agent edited."""
    files = await repository.read_many(tree, merge.conflicts)
    marked = [path for path, content in files.items() if merge.markers.search(content.decode(errors="replace"))]
    return [Problem(path=path, message="it still has conflict markers") for path in marked] + [
        Problem(path=path, message="Arcus may not change workflows. Put it back.")
        for path in edited
        if path.startswith(WORKFLOWS)
    ]
