"""Take in someone else's push to the branch: keep their commits, and check any artifact that they edited."""

from dataclasses import replace

from stages.framework.engine.checkpoint import Branch
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import Refused, blocked
from stages.interrupts.artifact_edits import EDITABLE, edits_in, with_edits
from stages.toolkit.base.untrusted import code, fenced, plain

_STANDS = "The last good version stands. Push a correction, or say what you want with `/revise`."


async def run(context: StepContext) -> Outcome:
    ours = context.branch
    theirs = ours.name and await context.forge.fetch_branch(ours.name)
    if not theirs or not ours.pushed:
        raise blocked(f"The branch {code(ours.name or '')} is gone. Restore it, or cancel and start again.")
    is_ancestor = context.repository.is_ancestor
    if await is_ancestor(ours.pushed, theirs) and (
        context.run.has_made(theirs) or await is_ancestor(theirs, ours.head)
    ):
        return Outcome()  # the push holds only the run's own commits
    if (signed := context.run.signed.get(ours.head)) and await context.repository.has(signed):
        context = context.after(Outcome(head=signed))
    branch = await _merge_push(context, ours.pushed, theirs)
    new_code = "accepted_code" if context.artifacts.acceptance.checks else "code"
    name = new_code if await context.code(branch.head) != await context.code() else "done"
    moved = Outcome(name, head=branch.head, branch=branch)
    try:
        edits = await _edits(context, ours.pushed, theirs)
        return await with_edits(context, moved, edits) if edits else moved
    except Refused as refusal:
        return replace(moved, reply=f"I cannot use the edit in {theirs[:7]}.\n\n{fenced(str(refusal))}\n\n{_STANDS}")


async def _merge_push(context: StepContext, known: str, theirs: str) -> Branch:
    """Return the branch with their push and the run's unpushed commits joined. `known` is the last own push."""
    repository, branch, head = context.repository, context.branch, theirs
    start = await _merged_by_them_too(context, known, theirs) or known
    if not await repository.is_ancestor(branch.head, theirs) and branch.head != start:
        tree = await repository.apply(start, branch.head, theirs)
        if tree is None:
            raise blocked(
                f"The push of {theirs[:7]} conflicts with work that I had not pushed yet. Revert it, and I go on."
            )
        parents = [theirs, branch.head] if await repository.is_ancestor(start, theirs) else [theirs]
        head = await repository.commit(tree, parents, plain(f"Merge {theirs[:7]} into {branch.name}"), context.author)
    # They may have merged the base in, or rebased on it.
    base_head = await context.forge.fetch_branch(branch.base)
    fork_point = base_head and await repository.merge_base(base_head, head)
    return branch.model_copy(update={"head": head, "pushed": theirs, "base_commit": fork_point or branch.base_commit})


async def _merged_by_them_too(context: StepContext, known: str, theirs: str) -> str | None:
    """Return the run's unpushed merge of the base, if their push has merged the same base and replaces it."""
    repository, branch = context.repository, context.branch
    if await repository.is_ancestor(branch.base_commit, known):  # the run has no unpushed merge
        return None
    if not await repository.is_ancestor(branch.base_commit, theirs):
        return None
    listed = await repository.git("rev-list", "--first-parent", "--parents", f"{known}..{branch.head}")
    for merge, first, *others in map(str.split, listed.text.splitlines()):
        if others == [branch.base_commit] and known in (first, context.run.signed.get(first)):
            return merge
    return None


async def _edits(context: StepContext, known: str, theirs: str) -> dict[str, str]:
    """Return the artifacts whose meaning the push changed."""
    folder = context.run.options.spec_folder
    if not folder:
        return {}
    edits: dict[str, str] = {}
    for file in EDITABLE.intersection(context.artifacts.spec_files(context.run.route)):
        before, after = [await context.repository.read_text(rev, f"{folder}/{file}") for rev in (known, theirs)]
        if after is not None and after != before:
            edits |= edits_in(context, f"{folder}/{file}", after)
    return edits
