"""Keeps the run's status comment and status label up to date."""

import time
from functools import partial

from bot.github.client import segment
from bot.github.errors import RateLimited, tolerating
from bot.github.pacing import WritePriority
from bot.messages.status import Label, label_of, status_text
from bot.publisher.announcements import has_unpushed_commits
from bot.publisher.context import PublishContext
from stages.framework.engine.checkpoint import digest
from stages.framework.engine.manifest import Trait
from stages.framework.engine.properties import has_trait


async def publish_status(context: PublishContext, interval_seconds: float) -> float | None:
    """Write the status comment. If the edit is postponed, returns the seconds until it is due."""
    text, label = status_text(context.view), label_of(context.run)
    headline = digest(label, context.view.delay)
    due_in = context.memory.status_written_at + interval_seconds - time.time()
    if context.memory.digests.get("status") == digest(text) or _is_confirming_merge(context):
        return None
    # An edit that shows only progress can wait, since a later edit makes up for it.
    only_progress = label is Label.WORKING and context.memory.status_headline == headline
    if only_progress and due_in > 0:
        return due_in
    try:
        priority = WritePriority.OPTIONAL if only_progress else WritePriority.NEEDED
        await context.if_changed("status", text, partial(_write_status, context, text, priority))
    except RateLimited as limit:
        if not only_progress:
            raise
        return limit.retry_after
    context.memory.status_written_at = time.time()
    context.memory.status_headline = headline
    await context.save_memory()
    return None


def _is_confirming_merge(context: PublishContext) -> bool:
    """Whether a ready run is only confirming its merge. That is too brief to show the run as working."""
    remaining = [step for step in context.run.steps.values() if not step.complete]
    only_delivery_left = len(remaining) == 1 and has_trait(remaining[0], Trait.DELIVERS)
    was_ready = context.memory.digests.get("label") == digest(Label.READY)
    return was_ready and only_delivery_left and label_of(context.run) is Label.WORKING


async def _write_status(context: PublishContext, text: str, priority: WritePriority) -> None:
    """Edit the status comment, or post one if there is none."""
    thread, body = context.run.number, {"body": context.comments.body("status", text)}
    if context.memory.status_comment_id is None and (earlier := await context.comments.find(thread, "status")):
        context.memory.status_comment_id = earlier.id
        await context.save_memory()
    if comment_id := context.memory.status_comment_id:
        with tolerating(404):  # someone has deleted it
            await context.client.write("PATCH", f"issues/comments/{comment_id}", body, priority)
            return
        await context.comments.forget(thread, "status")
        context.memory.status_comment_id = None
        await context.save_memory()
    context.memory.status_comment_id = (await context.comments.post(thread, "status", text)).id
    await context.save_memory()


async def publish_label(context: PublishContext) -> None:
    """Set the status label. The new one is added before the old is removed, so the issue always has one."""
    wanted, path = label_of(context.run), f"issues/{context.run.number}/labels"

    async def write() -> None:
        present = {label["name"].lower() for label in await context.client.list(path)} & set(Label)
        if wanted and wanted not in present:
            await context.client.write("POST", path, {"labels": [wanted]})
        for name in sorted(present - {wanted}):
            with tolerating(404):
                await context.client.write("DELETE", f"{path}/{segment(name)}")

    # A label that calls for a person must not come before the comment that says why.
    too_early = wanted in (Label.WAITING, Label.READY) and context.run.waits() and has_unpushed_commits(context.run)
    if not (too_early or _is_confirming_merge(context)):
        await context.if_changed("label", wanted, write)
