"""What the run says on its issue and its pull request."""

import time
from functools import partial

import structlog

from bot.github.client import segment
from bot.github.errors import GitHubRefused, RateLimited, tolerating
from bot.github.pacing import Need
from bot.messages.endings import ending_text
from bot.messages.status import Label, label_of, status_text
from bot.messages.waits import wait_text
from bot.publisher.comments import MAX_BODY_BYTES, ending_name
from bot.publisher.context import PublishContext
from bot.publisher.overflow_link import link_to_whole
from stages.framework.engine.checkpoint import Checkpoint, Shown, Step, WaitFor, digest
from stages.framework.engine.manifest import Trait
from stages.framework.engine.properties import has_trait, route_of
from stages.framework.engine.signals import WaitShown
from stages.toolkit.base.untrusted import inert

log = structlog.get_logger()


async def publish_notices(context: PublishContext) -> None:
    run = context.run
    for notice in run.notices:
        name = f"notice-{run.number}-{run.attempt}-{notice.id}"
        await context.once(name, partial(_say, context, notice.thread or context.thread, name, inert(notice.text)))


async def _say(context: PublishContext, thread: int, name: str, text: str) -> None:
    """A notice for a thread that is deleted or locked must not hold up all that comes after it."""
    try:
        await context.comments.post_once(thread, name, text)
    except GitHubRefused as error:
        if thread == context.thread:
            raise
        log.warning("notice not posted", thread=thread, cause=str(error))


async def publish_waits(context: PublishContext) -> None:
    run = context.run
    for step, wait in [*run.waiting_steps(), *([(None, run.halt)] if run.halt else [])]:
        # What asks for a decision is shown only once GitHub has what it is about.
        if (
            wait.shown
            or wait.waits_for is WaitFor.CHILDREN
            or (wait.waits_for in (WaitFor.GATE, WaitFor.MERGE) and (_is_unpushed(run) or run.halt))
        ):
            continue
        # A pull request that becomes ready again with the same code is no news.
        occasion = "" if wait.waits_for is WaitFor.MERGE else f"-{wait.opened_in}"
        name, text = f"wait-{run.number}-{run.attempt}-{wait.id}{occasion}", wait_text(context.view, step, wait)
        link = await link_to_whole(context, _subject(context, step), text, MAX_BODY_BYTES)
        comment = await context.comments.post_once(context.thread, name, text, link)
        shown = Shown(at=comment.created_at, comment_id=comment.id, opened_pull_request=context.opened_pull_request)
        await context.signal(WaitShown(wait.digest, wait.opened_in, shown))


def _is_unpushed(run: Checkpoint) -> bool:
    return bool(run.branch and run.branch.name and run.branch.pushed != run.branch.head)


def _subject(context: PublishContext, step: Step | None) -> str | None:
    """The artifact that a gate shows."""
    if not (step and step.gate):
        return None
    return context.view.manifest.gate[step.gate].shows[0]


async def publish_ending(context: PublishContext) -> None:
    run = context.run
    if run.ended:
        text = ending_text(context.view)
        # The same review of the same code is not said twice.
        occasion = digest(context.view.artifacts.review.tree, text)[:12] if route_of(run).is_review else run.attempt
        await context.comment_once(context.thread, ending_name(run.number, occasion), text)


async def publish_status(context: PublishContext, interval_seconds: float) -> float | None:
    """If the edit is put off, the seconds until it is due."""
    text, label = status_text(context.view), label_of(context.run)
    headline = digest(label, context.view.delay)
    due_in = context.memory.status_written_at + interval_seconds - time.time()
    if context.memory.digests.get("status") == digest(text) or _is_confirming_merge(context):
        return None
    only_progress = label is Label.WORKING and context.memory.status_headline == headline
    if only_progress and due_in > 0:
        return due_in
    try:
        need = Need.OPTIONAL if only_progress else Need.NEEDED
        await context.if_changed("status", text, partial(_write_status, context, text, need))
    except RateLimited as limit:
        if not only_progress:
            raise
        return limit.retry_after
    context.memory.status_written_at = time.time()
    context.memory.status_headline = headline
    await context.save_memory()
    return None


def _is_confirming_merge(context: PublishContext) -> bool:
    """That takes a moment, and is no reason to show a ready run as working."""
    left = [step for step in context.run.steps.values() if not step.complete]
    only_delivery_left = len(left) == 1 and has_trait(left[0], Trait.DELIVERS)
    was_ready = context.memory.digests.get("label") == digest(Label.READY)
    return was_ready and only_delivery_left and label_of(context.run) is Label.WORKING


async def _write_status(context: PublishContext, text: str, need: Need) -> None:
    thread, body = context.run.number, {"body": context.comments.body("status", text)}
    if context.memory.status_comment_id is None and (earlier := await context.comments.find(thread, "status")):
        context.memory.status_comment_id = earlier.id
        await context.save_memory()
    if comment_id := context.memory.status_comment_id:
        with tolerating(404):  # someone has deleted it
            await context.client.write("PATCH", f"issues/comments/{comment_id}", body, need)
            return
        await context.comments.forget(thread, "status")
        context.memory.status_comment_id = None
        await context.save_memory()
    context.memory.status_comment_id = (await context.comments.post(thread, "status", text)).id
    await context.save_memory()


async def publish_label(context: PublishContext) -> None:
    """Adds before it removes, so that a run is never seen without a label."""
    wanted, path = label_of(context.run), f"issues/{context.run.number}/labels"

    async def write() -> None:
        present = {label["name"].lower() for label in await context.client.list(path)} & set(Label)
        if wanted and wanted not in present:
            await context.client.write("POST", path, {"labels": [wanted]})
        for name in sorted(present - {wanted}):
            with tolerating(404):
                await context.client.write("DELETE", f"{path}/{segment(name)}")

    # A label that calls for a person comes only after the comment that says what for.
    too_early = wanted in (Label.WAITING, Label.READY) and context.run.waits() and _is_unpushed(context.run)
    if not (too_early or _is_confirming_merge(context)):
        await context.if_changed("label", wanted, write)
