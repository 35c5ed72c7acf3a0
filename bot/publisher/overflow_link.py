"""Where the whole of a text can be read, when GitHub has no room for it."""

from bot.github.backups import REFS
from bot.publisher.context import Desk
from bot.publisher.run_ref import push_run_ref


async def link_to_whole(desk: Desk, artifact: str | None, text: str, room: int) -> str | None:
    """To the artifact on the branch, or else on the run's ref. None if the text fits, or neither has it."""
    if artifact is None or len(desk.comments.worded(text).encode()) <= room:
        return None
    if link := desk.scene.link(artifact):
        return link
    await push_run_ref(desk)
    copy = await desk.forge.fetch(f"{REFS}{desk.run.number}")
    there = copy and await desk.forge.repository.find(copy, [artifact])
    return f"{desk.scene.repository_url}/blob/{copy}/{artifact}" if there else None
