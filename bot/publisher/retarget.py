"""Moves a pull request to another base, as when the one below it in a stack is merged."""

from urllib.parse import quote

from bot.github.errors import GitHubRefused, GitHubUnavailable
from bot.publisher.context import PublishContext
from stages.toolkit.base.json_object import Json


async def retarget(context: PublishContext, base: str) -> None:
    path = f"pulls/{context.run.pull_request}"
    pull = await context.client.get(path)
    if pull["state"] == "closed" and not pull["merged"] and await _recreate_base(context, pull["base"]):
        pull = await context.client.write("PATCH", path, {"state": "open"})
    if pull["state"] != "open":  # GitHub does not change a closed one
        return
    if pull["base"]["ref"] != base:
        try:
            await context.client.write("PATCH", path, {"base": base})
        except GitHubRefused as error:
            if "closed" in error.message:  # it was closed just now, so start again
                raise GitHubUnavailable(error.status, error.message) from None
            raise
    if (temporary := context.memory.temporary_base) and await context.client.branch_tip(temporary):
        await context.client.write("DELETE", f"git/refs/heads/{quote(temporary)}")
    context.memory.temporary_base = None
    context.memory.pull_request_base = base
    await context.save_memory()


async def _recreate_base(context: PublishContext, base: Json) -> bool:
    """Bring a deleted base branch back for a moment, since the pull request cannot be reopened without it.

    True if Arcus has done so, now or in an earlier try.
    """
    if not await context.client.branch_tip(base["ref"]):
        context.memory.temporary_base = base["ref"]
        await context.save_memory()
        await context.client.write("POST", "git/refs", {"ref": f"refs/heads/{base['ref']}", "sha": base["sha"]})
    return context.memory.temporary_base is not None
