"""The campaign's own branch, and the only merges that Arcus makes: green children into it, in a deep landing."""

import re
from typing import Any

from bot.github.errors import GitHubRefused
from bot.messages.campaign import branch_restored, merge_refused
from bot.publisher.branch import claim_name
from bot.publisher.context import Desk
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.signals import Interrupt, Pushed
from stages.framework.runtime.children import phase_of

_GREEN = ("success", "neutral", "skipped")
_OUT_OF_DATE = re.compile(r"(?i)not mergeable|was modified|out of date|conflict")


async def keep_campaign_branch(desk: Desk) -> str:
    """Makes sure that it exists, and returns the branch that children start from."""
    run, branch, forge = desk.run, desk.run.branch, desk.forge
    assert branch
    deep = desk.scene.dossier.campaign.landing == "deep"
    name = branch.name if branch.pushed else await claim_name(desk, branch) if deep else None
    if name and not await forge.remote_refs(f"refs/heads/{name}"):
        tip = await _last_tip(desk, branch.head)
        await forge.push(f"{tip}:refs/heads/{name}")
        if branch.pushed:
            await desk.remember("owes reopening", f"{name} {tip}")
        else:  # there are no documents, so nothing has created it yet
            await desk.note(Pushed(name, tip))
    if name and desk.memory.get("owes reopening"):
        for closed in [run, *(child for child in desk.scene.children.values() if _targets(child, name))]:
            if closed.pull_request and (await desk.client.get(f"pulls/{closed.pull_request}"))["state"] == "closed":
                await desk.client.write("PATCH", f"pulls/{closed.pull_request}", {"state": "open"})
        occasion = desk.memory["owes reopening"].rpartition(" ")[2][:12]
        await desk.comments.post_once(run.number, f"restored-{occasion}", branch_restored(name))
        await desk.remember("owes reopening", "")
    return name if deep and name else branch.base


async def _last_tip(desk: Desk, own_head: str) -> str:
    """GitHub keeps a pull request's head after its branch is gone, with the children merged so far."""
    pull = desk.run.pull_request
    kept = pull and await desk.forge.fetch(f"refs/pull/{pull}/head")
    return kept or desk.memory.get("last merge") or own_head


def _targets(child: Checkpoint, branch: str) -> bool:
    return bool(child.branch and child.branch.base == branch and not child.ended)


async def merge_green_children(desk: Desk, into: str) -> bool:
    """True if one must be looked at again, because its checks have not finished."""
    pending = False
    for child in desk.scene.children.values():
        if phase_of(child) != "ready" or not (child.branch and _targets(child, into)):
            continue
        pull = await desk.client.get(f"pulls/{child.pull_request}")
        # Asked of GitHub at the last moment, since a person can change a pull request's base.
        target = pull["base"]["ref"]
        if pull["state"] != "open" or target != into or target == pull["base"]["repo"]["default_branch"]:
            continue
        checks = await desk.forge.checks(child.branch.head)
        if checks and all(check.conclusion in _GREEN for check in checks):
            pending |= not await _merge(desk, child, child.branch.head, into)
        else:
            pending = True
    return pending


async def _merge(desk: Desk, child: Checkpoint, head: str, into: str) -> bool:
    try:
        merged = await _by_any_method(desk, f"pulls/{child.pull_request}/merge", head)
    except GitHubRefused as error:
        if error.status not in (405, 409):
            raise
        if _OUT_OF_DATE.search(error.message):
            tip = await desk.forge.fetch_branch(into)
            await desk.tell(child.number, Interrupt(desk.act(f"catch-up-{tip}"), "steward", {"base": into}))
        else:
            text = merge_refused(into, error.message)
            await desk.say_once(child.pull_request or child.number, f"not-merged-{head[:12]}", text)
        return False
    if not desk.run.pull_request:
        await desk.forge.fetch_branch(into)
        await desk.remember("last merge", merged["sha"])
    return True


async def _by_any_method(desk: Desk, path: str, head: str) -> Any:
    """A repository allows at least one."""
    for method in ("squash", "merge"):
        try:
            return await desk.client.write("PUT", path, {"sha": head, "merge_method": method})
        except GitHubRefused as error:
            if "not allowed" not in error.message:
                raise
    return await desk.client.write("PUT", path, {"sha": head, "merge_method": "rebase"})
