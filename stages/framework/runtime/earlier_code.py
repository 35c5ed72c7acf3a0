"""Evidence names trees without the spec files. Those are in no commit, so only the worker that made one has it."""

from stages.framework.runtime.context import StepContext


async def has_earlier_code(context: StepContext, tree: str) -> bool:
    """Makes it again if it is the code of a commit on the branch, so that it does not matter which worker goes on."""
    repository, branch = context.repository, context.branch
    if not tree or await repository.has(tree):
        return bool(tree)
    commits = [commit.sha for commit in await repository.log(f"{branch.base_commit}..{branch.head}")]
    for commit in (*commits, branch.base_commit):
        if await context.code(commit) == tree:
            return True
    return False
