"""Keeps a campaign's own branch and, in a deep landing, merges its children into it. Arcus makes no other merge."""

import re
from typing import Any

from bot.github.errors import GitHubRefused
from bot.messages.campaign import branch_restored, merge_refused
from bot.publisher.branch import choose_name
from bot.publisher.context import PublishContext
from bot.store.publisher_memory import RecreatedBranch
from stages.framework.engine.checkpoint import Branch, Checkpoint
from stages.framework.engine.signals import Pushed
from stages.framework.runtime.children import child_state
from stages.interrupts import requests

_GREEN = ("success", "neutral", "skipped")
_OUT_OF_DATE = re.compile(r"(?i)not mergeable|was modified|out of date|conflict")


async def ensure_campaign_branch(context: PublishContext) -> str:
    """Create the campaign's branch if it is needed and missing. Returns the branch that children start from."""
    branch = context.run.branch
    assert branch
    is_deep = context.view.artifacts.campaign.landing == "deep"
    if branch.pushed:
        name = branch.name
    elif is_deep:
        name = await choose_name(context, branch)
    else:
        name = None
    if not name:
        return branch.base
    if not await context.forge.remote_refs(f"refs/heads/{name}"):
        await _create(context, branch, name)
    if recreated := context.memory.reopen_pull_requests_of:
        await _reopen_pull_requests(context, name, recreated.tip)
    return name if is_deep else branch.base


async def _create(context: PublishContext, branch: Branch, name: str) -> None:
    tip = await _last_tip(context, branch.head)
    await context.forge.push(f"{tip}:refs/heads/{name}")
    if branch.pushed:  # someone deleted it, and GitHub closed the pull requests on it
        context.memory.reopen_pull_requests_of = RecreatedBranch(name, tip)
        await context.save_memory()
    else:  # the campaign has no documents to commit, so nothing has created it yet
        await context.record(Pushed(name, tip))


async def _reopen_pull_requests(context: PublishContext, name: str, tip: str) -> None:
    """Reopen the campaign's own pull request and its children's, and say that the branch is back."""
    children = [child for child in context.view.children.values() if _targets(child, name)]
    for run in [context.run, *children]:
        path = f"pulls/{run.pull_request}"
        if run.pull_request and (await context.client.get(path))["state"] == "closed":
            await context.client.write("PATCH", path, {"state": "open"})
    await context.comments.post_once(context.run.number, f"restored-{tip[:12]}", branch_restored(name))
    context.memory.reopen_pull_requests_of = None
    await context.save_memory()


async def _last_tip(context: PublishContext, own_head: str) -> str:
    """Where the deleted branch pointed. GitHub keeps the head of its pull request, with the children merged so far."""
    pull = context.run.pull_request
    kept = pull and await context.forge.fetch(f"refs/pull/{pull}/head")
    return kept or context.memory.last_merge or own_head


def _targets(child: Checkpoint, branch: str) -> bool:
    return bool(child.branch and child.branch.base == branch and not child.ended)


async def merge_green_children(context: PublishContext, into: str) -> bool:
    """Merge each ready child whose checks have passed. True if a ready child is still unmerged."""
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
        is_green = checks and all(check.conclusion in _GREEN for check in checks)
        if not (is_green and await _merge(context, child, child.branch.head, into)):
            pending = True
    return pending


async def _merge(context: PublishContext, child: Checkpoint, head: str, into: str) -> bool:
    """False if GitHub refuses. A child that is out of date is then told to merge its base in."""
    try:
        merged = await _merge_by_any_method(context, f"pulls/{child.pull_request}/merge", head)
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


async def _merge_by_any_method(context: PublishContext, path: str, head: str) -> Any:
    """Squash, or else merge, or else rebase. A repository allows at least one."""
    for method in ("squash", "merge"):
        try:
            return await context.client.write("PUT", path, {"sha": head, "merge_method": method})
        except GitHubRefused as error:
            if "not allowed" not in error.message:
                raise
    return await context.client.write("PUT", path, {"sha": head, "merge_method": "rebase"})
