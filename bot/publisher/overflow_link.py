"""Where the whole of a text can be read, when GitHub has no room for it."""

from bot.github.backups import REFS
from bot.publisher.backup import push_backup
from bot.publisher.context import PublishContext


async def link_to_whole(context: PublishContext, artifact: str | None, text: str, room: int) -> str | None:
    """To the artifact on the branch, or else on the run's ref. None if the text fits, or neither has it."""
    if artifact is None or len(context.comments.prepare(text).encode()) <= room:
        return None
    if link := context.view.link(artifact):
        return link
    await push_backup(context)
    copy = await context.forge.fetch(f"{REFS}{context.run.number}")
    there = copy and await context.forge.repository.find(copy, [artifact])
    return f"{context.view.repository_url}/blob/{copy}/{artifact}" if there else None
