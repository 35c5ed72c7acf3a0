"""Handles a push that GitHub refuses."""

from bot.publisher.context import PublishContext
from stages.framework.artifacts.workflows import WORKFLOWS
from stages.framework.engine.checkpoint import Branch
from stages.framework.engine.signals import Act
from stages.framework.runtime.stops import blocked
from stages.interrupts import requests
from stages.toolkit.base.untrusted import code
from stages.toolkit.git.repository import GitError, PushRefused

_TEMPORARY = ("due to timeout", "Internal Server Error", "fatal error in commit_refs")


async def handle_refused_push(context: PublishContext, branch: Branch, name: str, refusal: PushRefused) -> None:
    """Add the step that can fix the cause. Raises `GitError` if the cause is temporary, and else `NeedsPerson`."""
    if refusal.behind:
        theirs = branch.pushed and await context.forge.fetch_branch(name)
        if not theirs or theirs == branch.pushed:  # the name was taken just now, or the ref was locked
            raise GitError(refusal.reason)
        await context.signal(requests.pushed(_act(context, f"push-{theirs}-{branch.head}")))
    elif any(phrase in refusal.reason for phrase in _TEMPORARY):
        raise GitError(refusal.reason)
    elif "create or update workflow" in refusal.reason:
        await _handle_workflow_refusal(context, branch, name, refusal)
    else:
        advice = "If the name is the cause, set `branch` in `.github/arcus.toml`."
        raise blocked(f"GitHub refused my push to {code(name)}. {advice}", refusal.reason)


async def _handle_workflow_refusal(context: PublishContext, branch: Branch, name: str, refusal: PushRefused) -> None:
    """Merge the base in if its workflows have changed. Otherwise they came with a merge that a person must push."""
    tip = await context.forge.fetch_branch(branch.base)
    changes = await context.forge.repository.changes(branch.base_commit, tip) if tip else []
    if any(change.path.startswith(WORKFLOWS) for change in changes):
        await context.signal(requests.steward(_act(context, f"workflows-{tip}"), base=branch.base))
        return
    remedy = f"Merge {code(branch.base)} into {code(name)} yourself, and push." if branch.pushed else ""
    cause = (
        f"GitHub refused my push, because it carries a workflow from {code(branch.base)}, and I may not write those."
    )
    raise blocked(f"{cause} {remedy}".strip(), refusal.reason)


def _act(context: PublishContext, occasion: str) -> Act:
    return Act.by_nobody(f"{occasion}-{context.run.attempt}")
