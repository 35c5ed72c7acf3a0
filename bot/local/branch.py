"""Moves the run's branch in a person's checkout. It only goes forward, and never over uncommitted work."""

from bot.base.branches import free_name, owes_a_push
from bot.local.checkout import USUAL_BASES, BadCheckout, LocalCheckout
from bot.local.forge import HEAD, CheckoutForge, current_branch
from stages.framework.engine.checkpoint import Branch, Checkpoint
from stages.framework.engine.signals import Act, Halt, Pushed, Signal
from stages.framework.runtime.stops import blocked
from stages.interrupts import requests
from stages.toolkit.base.untrusted import code
from stages.toolkit.git.repository import Remote


def branch_to_adopt(checkout: LocalCheckout) -> str | None:
    """The branch to commit to in place of a new one: a linked worktree's own, unless that is a default branch."""
    own, common = checkout.git("rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir").splitlines()
    default = checkout.git("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD", may_fail=True).strip()
    name = current_branch(checkout)
    never = (HEAD, *USUAL_BASES, default.removeprefix("refs/remotes/origin/"))
    return name if own != common and name not in never else None


async def reconcile(forge: CheckoutForge, run: Checkpoint, branch: Branch, template: str) -> Signal | None:
    """Take one step towards a branch that has the run's commits, and return the signal for it. None when done."""
    if not branch.name and run.requested.branch:
        return Pushed(run.requested.branch, branch.base_commit)
    tip = await forge.fetch_branch(branch.name) if branch.name else None
    if branch.name and tip == branch.head:
        return Pushed(branch.name, tip) if tip != branch.pushed else None
    if tip and branch.pushed and tip != branch.pushed:
        act = Act.by_nobody(f"push-{tip}-{branch.head}")
        if act.id not in run.acts_seen:
            return requests.pushed(act)
    was_deleted = branch.pushed and not tip
    if not (owes_a_push(run, branch) or was_deleted):
        return None
    name_is_taken = tip and not branch.pushed and not await forge.repository.is_ancestor(tip, branch.head)
    if not branch.name or name_is_taken:
        taken = forge.checkout.git("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes/origin")
        names = taken.replace("refs/remotes/origin/", "refs/heads/").splitlines()
        return Pushed(free_name(template, run, names), None)
    try:
        refusal = await _fast_forward(forge, branch.name, tip, branch.head)
    except BadCheckout as error:
        refusal = str(blocked(f"Git refused to move {code(branch.name)}.", str(error)))
    return Halt(refusal) if refusal else Pushed(branch.name, branch.head)


async def _fast_forward(forge: CheckoutForge, name: str, tip: str | None, head: str) -> str | None:
    """Move the branch to `head`, with its files if it is checked out. If that must wait, returns the reason."""
    checkout, ref = forge.checkout, f"refs/heads/{name}"
    quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
    fetch = ("fetch", *quietly, "--", str(forge.repository.path))
    await forge.repository.send_lfs_files(Remote(str(checkout.root)), head)
    folder = checkout.git("for-each-ref", "--format=%(worktreepath)", ref).removesuffix("\n")
    if not (tip and folder):
        checkout.git(*fetch, f"{head}:{ref}")
        return None
    worktree = LocalCheckout(checkout.root / folder)
    # Git protects an edited file by itself, but would bring back a file that has been deleted.
    uncommitted = worktree.git("diff", "--name-only", "--no-renames", "-z", "HEAD", "--").split("\0")
    changed = {path for change in await forge.repository.changes(tip, head) for path in (change.path, change.old_path)}
    if in_the_way := [path for path in uncommitted if path in changed]:
        message = f"My commits for {code(name)} change files in which you have uncommitted work. Commit or stash it."
        return str(blocked(message, "\n".join(in_the_way[:30])))
    checkout.git(*fetch, head)
    worktree.git("merge", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", "-q", head)
    return None
