"""The campaign's own branch, and the only merges that Arcus makes: green children into it, in a deep landing."""

import re
from typing import Any

from bot.github.errors import GitHubRefused
from bot.messages.campaign import branch_restored, merge_refused
from bot.publisher.branch import claim_name
from bot.publisher.context import PublishContext
from bot.store.publisher_memory import RecreatedBranch
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.signals import Pushed
from stages.framework.runtime.children import child_state
from stages.interrupts import requests

_GREEN = ("success", "neutral", "skipped")
_OUT_OF_DATE = re.compile(r"(?i)not mergeable|was modified|out of date|conflict")


async def keep_campaign_branch(context: PublishContext) -> str:
    """Makes sure that it exists, and returns the branch that children start from."""
    run, branch, forge = context.run, context.run.branch, context.forge
    assert branch
    deep = context.view.artifacts.campaign.landing == "deep"
    name = branch.name if branch.pushed else await claim_name(context, branch) if deep else None
    if name and not await forge.remote_refs(f"refs/heads/{name}"):
        tip = await _last_tip(context, branch.head)
        await forge.push(f"{tip}:refs/heads/{name}")
        if branch.pushed:
            context.memory.reopen_pull_requests_of = RecreatedBranch(name, tip)
            await context.save_memory()
        else:  # there are no documents, so nothing has created it yet
            await context.record(Pushed(name, tip))
    if name and (recreated := context.memory.reopen_pull_requests_of):
        for closed in [run, *(child for child in context.view.children.values() if _targets(child, name))]:
            if closed.pull_request and (await context.client.get(f"pulls/{closed.pull_request}"))["state"] == "closed":
                await context.client.write("PATCH", f"pulls/{closed.pull_request}", {"state": "open"})
        occasion = recreated.tip[:12]
        await context.comments.post_once(run.number, f"restored-{occasion}", branch_restored(name))
        context.memory.reopen_pull_requests_of = None
        await context.save_memory()
    return name if deep and name else branch.base


async def _last_tip(context: PublishContext, own_head: str) -> str:
    """GitHub keeps a pull request's head after its branch is gone, with the children merged so far."""
    pull = context.run.pull_request
    kept = pull and await context.forge.fetch(f"refs/pull/{pull}/head")
    return kept or context.memory.last_merge or own_head


def _targets(child: Checkpoint, branch: str) -> bool:
    return bool(child.branch and child.branch.base == branch and not child.ended)


async def merge_green_children(context: PublishContext, into: str) -> bool:
    """True if one must be looked at again, because its checks have not finished."""
    pending = False
    for child in context.view.children.values():
        if child_state(child) != "ready" or not (child.branch and _targets(child, into)):
            continue
        pull = await context.client.get(f"pulls/{child.pull_request}")
        # Asked of GitHub at the last moment, since a person can change a pull request's base.
        target = pull["base"]["ref"]
        if pull["state"] != "open" or target != into or target == pull["base"]["repo"]["default_branch"]:
            continue
        checks = await context.forge.checks(child.branch.head)
        if checks and all(check.conclusion in _GREEN for check in checks):
            pending |= not await _merge(context, child, child.branch.head, into)
        else:
            pending = True
    return pending


async def _merge(context: PublishContext, child: Checkpoint, head: str, into: str) -> bool:
    try:
        merged = await _by_any_method(context, f"pulls/{child.pull_request}/merge", head)
    except GitHubRefused as error:
        if error.status not in (405, 409):
            raise
        if _OUT_OF_DATE.search(error.message):
            tip = await context.forge.fetch_branch(into)
            await context.signal_other(child.number, requests.steward(context.act(f"catch-up-{tip}"), base=into))
        else:
            text = merge_refused(into, error.message)
            await context.comment_once(child.pull_request or child.number, f"not-merged-{head[:12]}", text)
        return False
    if not context.run.pull_request:
        await context.forge.fetch_branch(into)
        context.memory.last_merge = merged["sha"]
        await context.save_memory()
    return True


async def _by_any_method(context: PublishContext, path: str, head: str) -> Any:
    """A repository allows at least one."""
    for method in ("squash", "merge"):
        try:
            return await context.client.write("PUT", path, {"sha": head, "merge_method": method})
        except GitHubRefused as error:
            if "not allowed" not in error.message:
                raise
    return await context.client.write("PUT", path, {"sha": head, "merge_method": "rebase"})
