"""Recover a tree that an earlier step recorded.

Such a tree lacks the spec files, so no commit holds it and only the worker that made it has it.
"""

from stages.framework.runtime.context import StepContext


async def has_earlier_code(context: StepContext, tree: str) -> bool:
    """Whether this worker has the tree, after rebuilding it from the branch's commits if need be."""
    repository, branch = context.repository, context.branch
    if not tree or await repository.has(tree):
        return bool(tree)
    commits = [commit.sha for commit in await repository.log(f"{branch.base_commit}..{branch.head}")]
    for commit in (*commits, branch.base_commit):
        if await context.code(commit) == tree:
            return True
    return False
