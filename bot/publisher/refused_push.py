"""What follows when GitHub refuses a push."""

from bot.publisher.context import PublishContext
from stages.framework.artifacts.workflows import WORKFLOWS
from stages.framework.engine.checkpoint import Branch
from stages.framework.engine.signals import Act
from stages.framework.runtime.stops import blocked
from stages.interrupts import requests
from stages.toolkit.base.untrusted import code
from stages.toolkit.git.repository import GitError, PushRefused

_PASSING = ("due to timeout", "Internal Server Error", "fatal error in commit_refs")


async def answer_refusal(context: PublishContext, branch: Branch, name: str, refusal: PushRefused) -> None:
    """Calls for the step that can mend it. Raises `GitError` if it may pass, and else `NeedsPerson`."""
    if refusal.behind:
        theirs = branch.pushed and await context.forge.fetch_branch(name)
        if not theirs or theirs == branch.pushed:  # the name was taken just now, or the ref was locked
            raise GitError(refusal.reason)
        await context.signal(requests.pushed(_act(context, f"push-{theirs}-{branch.head}")))
    elif any(sign in refusal.reason for sign in _PASSING):
        raise GitError(refusal.reason)
    elif "create or update workflow" in refusal.reason:
        await _answer_workflow_refusal(context, branch, name, refusal)
    else:
        advice = "If the name is the cause, set `branch` in `.github/arcus.toml`."
        raise blocked(f"GitHub refused my push to {code(name)}. {advice}", refusal.reason)


async def _answer_workflow_refusal(context: PublishContext, branch: Branch, name: str, refusal: PushRefused) -> None:
    """The run changes no workflow. So either the base's have moved on without it, or it has merged them in."""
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
