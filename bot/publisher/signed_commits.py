"""Pushes signed commits. GitHub signs only what it makes itself, so each commit is made again through the API.

The signed copy has the same tree and message, and another id. The run records it before any branch points at it.
"""

from urllib.parse import quote

from bot.github.errors import GitHubRefused, GitHubUnavailable
from bot.publisher.context import PublishContext
from bot.publisher.upload_tree import upload_tree
from stages.framework.engine.checkpoint import Branch
from stages.framework.engine.signals import Signed
from stages.framework.runtime.stops import blocked
from stages.toolkit.git.repository import PushRefused

_PROTECTION = """query($owner: String!, $name: String!, $ref: String!) {
  repository(owner: $owner, name: $name) { ref(qualifiedName: $ref) { refUpdateRule { requiresSignatures } } }
}"""
_UNSIGNED = (
    "This repository requires signed commits, and GitHub did not sign the one that I made through its API. "
    "On an Enterprise Server, an administrator must turn on web commit signing. "
    "Without that, I go on with unsigned commits as far as the rule lets me."
)


async def must_sign(context: PublishContext, branch: Branch) -> bool:
    """Whether the base or the default branch requires signatures. An unsigned push would work, and block the merge."""
    if context.run.signed:
        return True
    if context.memory.must_sign is None:
        targets = dict.fromkeys([branch.base, context.forge.default_branch])
        context.memory.must_sign = any([await _requires_signatures(context, target) for target in targets])
        await context.save_memory()
    return context.memory.must_sign


async def _requires_signatures(context: PublishContext, branch: str) -> bool:
    """Ask the rulesets, and then the older branch protection. A server or a plan may lack either."""
    try:
        rules = await context.client.list(f"rules/branches/{quote(branch)}")
    except GitHubRefused:
        rules = []
    if any(rule["type"] == "required_signatures" for rule in rules):
        return True
    try:
        answer = await context.client.query(_PROTECTION, ref=f"refs/heads/{branch}")
    except GitHubRefused:
        return False
    rule = (answer["ref"] or {}).get("refUpdateRule") or {}
    return bool(rule.get("requiresSignatures"))


async def push_signed(context: PublishContext, branch: Branch, name: str) -> str:
    """Returns the head's signed copy, at which the branch now points. Raises `PushRefused` as git would."""
    repository, login = context.forge.repository, (await context.identity()).login
    on_github = [commit for commit in (branch.base_commit, branch.pushed) if commit and await repository.has(commit)]
    excluded = [f"^{commit}" for commit in on_github]
    await repository.send_lfs_files(await context.forge.remote(), branch.head)
    options = ("--reverse", "--topo-order", "-z", "--format=%H %P%n%cn%n%B")
    for record in (await repository.git("log", *options, branch.head, *excluded)).fields:
        ids, committer, message = record.split("\n", 2)
        commit, *parents = ids.split()
        # Other people's commits came from GitHub. So did the signed copies, whose committer is GitHub.
        if committer == login and commit not in context.run.signed:
            await context.record(Signed(commit, await _make_signed_copy(context, commit, parents, message)))
    signed = context.run.signed.get(branch.head, branch.head)
    await _move_branch(context, name, signed)
    await context.forge.fetch_branch(name)
    if not await repository.has(signed):
        raise GitHubUnavailable(0, "Git does not show the signed commit yet.")
    return signed


async def _make_signed_copy(context: PublishContext, commit: str, parents: list[str], message: str) -> str:
    fields = {
        "message": context.run.with_signed_ids(message),
        "tree": await upload_tree(context.client, context.forge.repository, commit, parents),
        "parents": [context.run.signed.get(parent, parent) for parent in parents],
    }
    signed = await context.client.write("POST", "git/commits", fields)  # with an author, it would not be signed
    if not signed["verification"]["verified"]:
        raise blocked(_UNSIGNED, signed["verification"]["reason"])
    return str(signed["sha"])


async def _move_branch(context: PublishContext, name: str, commit: str) -> None:
    tip = await context.client.branch_tip(name)
    try:
        if tip is None:
            await context.client.write("POST", "git/refs", {"ref": f"refs/heads/{name}", "sha": commit})
        elif tip != commit:
            await context.client.write("PATCH", f"git/refs/heads/{quote(name)}", {"sha": commit, "force": False})
    except GitHubRefused as error:
        behind = "not a fast forward" in error.message or "already exists" in error.message
        raise PushRefused(error.message, behind) from None
