"""Shows screenshots in a pull request's description. GitHub has no API to attach one, so it links to the backup."""

from bot.github.errors import GitHubUnavailable
from bot.publisher.backup import fetch_backup, push_backup
from bot.publisher.context import PublishContext


async def with_screenshots(context: PublishContext, description: str) -> str:
    """The description, with each image's address pinned to a commit of the run's backup."""
    shown = {name: mark for name, mark in context.view.artifacts.gallery.marks().items() if mark in description}
    if not shown:
        return description
    if again_in := await push_backup(context):
        raise GitHubUnavailable(0, "The screenshots are not pushed yet.", retry_after=again_in)
    commit = await fetch_backup(context)
    pushed = await context.forge.repository.find(commit, list(shown)) if commit else {}
    for name, mark in shown.items():
        pinned = mark.replace(name, f"{context.view.repository_url}/blob/{commit}/{name}?raw=true")
        description = description.replace(mark, pinned if name in pushed else "(GitHub refused the run's ref)")
    return description
