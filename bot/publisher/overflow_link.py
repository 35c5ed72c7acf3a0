"""Links to the whole of a text that is too long for GitHub."""

from bot.publisher.backup import fetch_backup, push_backup
from bot.publisher.context import PublishContext


async def link_to_whole(context: PublishContext, artifact: str | None, text: str, room: int) -> str | None:
    """A link to the artifact on the branch, or else in the backup. None if `text` fits in `room`, or neither has it."""
    if artifact is None or len(context.comments.prepare(text).encode()) <= room:
        return None
    if link := context.view.link(artifact):
        return link
    await push_backup(context)
    commit = await fetch_backup(context)
    if commit and await context.forge.repository.find(commit, [artifact]):
        return f"{context.view.repository_url}/blob/{commit}/{artifact}"
    return None
