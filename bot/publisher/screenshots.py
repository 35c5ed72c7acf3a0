"""Screenshots in a pull request's description. GitHub has no API for attaching one, so they lie on the run's ref."""

from bot.github.backups import REFS
from bot.github.errors import GitHubUnavailable
from bot.publisher.backup import push_backup
from bot.publisher.context import PublishContext


async def with_screenshots(context: PublishContext, description: str) -> str:
    """The description, with each image's address pinned to a commit of that ref."""
    shown = {name: mark for name, mark in context.view.artifacts.gallery.marks().items() if mark in description}
    if not shown:
        return description
    if again_in := await push_backup(context):
        raise GitHubUnavailable(0, "The screenshots are not pushed yet.", retry_after=again_in)
    copy = await context.forge.fetch(f"{REFS}{context.run.number}")
    there = await context.forge.repository.find(copy, list(shown)) if copy else {}
    for name, mark in shown.items():
        pinned = mark.replace(name, f"{context.view.repository_url}/blob/{copy}/{name}?raw=true")
        description = description.replace(mark, pinned if name in there else "(GitHub refused the run's ref)")
    return description
