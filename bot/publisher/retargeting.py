"""Moves a pull request to another base, as when the one below it in a stack is merged."""

from urllib.parse import quote

from bot.base.json_object import Json
from bot.github.errors import GitHubRefused, GitHubUnavailable
from bot.publisher.context import Desk


async def retarget(desk: Desk, base: str) -> None:
    path = f"pulls/{desk.run.pull_request}"
    pull = await desk.client.get(path)
    if pull["state"] == "closed" and not pull["merged"] and await _lend_base(desk, pull["base"]):
        pull = await desk.client.write("PATCH", path, {"state": "open"})
    if pull["state"] != "open":  # GitHub does not change a closed one
        return
    if pull["base"]["ref"] != base:
        try:
            await desk.client.write("PATCH", path, {"base": base})
        except GitHubRefused as error:
            if "closed" in error.message:  # this very moment, so look again
                raise GitHubUnavailable(error.status, error.message) from None
            raise
    if (lent := desk.memory.get("lent base")) and await desk.client.branch_tip(lent):
        await desk.client.write("DELETE", f"git/refs/heads/{quote(lent)}")
    await desk.forget("lent base")
    await desk.remember("base", base)


async def _lend_base(desk: Desk, base: Json) -> bool:
    """Deleting a branch by git or the API closes all that targets it, and none of those reopens without it."""
    if not await desk.client.branch_tip(base["ref"]):
        await desk.remember("lent base", base["ref"])
        await desk.client.write("POST", "git/refs", {"ref": f"refs/heads/{base['ref']}", "sha": base["sha"]})
    return "lent base" in desk.memory
