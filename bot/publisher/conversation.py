"""What the run says on its issue and its pull request."""

import time
from functools import partial

import structlog

from bot.github.client import segment
from bot.github.errors import GitHubRefused, RateLimited, tolerating
from bot.github.pacing import Need
from bot.messages.status import Label, label_of, status_text
from bot.messages.waits import ending_text, wait_text
from bot.publisher.comments import MAX_BODY_BYTES, ending_name
from bot.publisher.context import Desk
from bot.publisher.overflow_link import link_to_whole
from stages.framework.artifacts.plan import PLAN
from stages.framework.engine.checkpoint import Checkpoint, Shown, Step, WaitFor, digest
from stages.framework.engine.signals import WaitShown
from stages.toolkit.base.untrusted import inert

log = structlog.get_logger()


async def publish_notices(desk: Desk) -> None:
    run = desk.run
    for notice in run.notices:
        name = f"notice-{run.number}-{run.attempt}-{notice.id}"
        await desk.if_changed(name, True, partial(_say, desk, notice.thread or desk.thread, name, inert(notice.text)))


async def _say(desk: Desk, thread: int, name: str, text: str) -> None:
    """A notice for a thread that is deleted or locked must not hold up all that comes after it."""
    try:
        await desk.comments.post_once(thread, name, text)
    except GitHubRefused as error:
        if thread == desk.thread:
            raise
        log.warning("notice not posted", thread=thread, cause=str(error))


async def publish_waits(desk: Desk) -> None:
    run = desk.run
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
        name, text = f"wait-{run.number}-{run.attempt}-{wait.id}{occasion}", wait_text(desk.scene, step, wait)
        link = await link_to_whole(desk, _subject(desk, step), text, MAX_BODY_BYTES)
        comment = await desk.comments.post_once(desk.thread, name, text, link)
        shown = Shown(at=comment.created_at, comment_id=comment.id, opened_pull_request=desk.opened_pull_request)
        await desk.signal(WaitShown(wait.digest, wait.opened_in, shown))


def _is_unpushed(run: Checkpoint) -> bool:
    return bool(run.branch and run.branch.name and run.branch.pushed != run.branch.head)


def _subject(desk: Desk, step: Step | None) -> str | None:
    """The artifact that a gate shows."""
    if not (step and step.gate):
        return None
    return PLAN if step.gate == "plan" else desk.scene.manifest.gate[step.gate].shows[0]


async def publish_ending(desk: Desk) -> None:
    run = desk.run
    if run.ended:
        text = ending_text(desk.scene)
        # The same review of the same code is not said twice.
        occasion = digest(desk.scene.dossier.review.tree, text)[:12] if run.route == "review" else run.attempt
        await desk.say_once(desk.thread, ending_name(run.number, occasion), text)


async def publish_status(desk: Desk) -> float | None:
    """If the edit is put off, the seconds until it is due."""
    text, label = status_text(desk.scene), label_of(desk.run)
    headline = digest(label, desk.scene.delay)
    due_in = float(desk.memory.get("status at", 0)) + desk.service.settings.status_seconds - time.time()
    if desk.memory.get("status") == digest(text) or _is_confirming_merge(desk):
        return None
    only_progress = label is Label.WORKING and desk.memory.get("headline") == headline
    if only_progress and due_in > 0:
        return due_in
    try:
        need = Need.OPTIONAL if only_progress else Need.NEEDED
        await desk.if_changed("status", text, partial(_write_status, desk, text, need))
    except RateLimited as limit:
        if not only_progress:
            raise
        return limit.retry_after
    await desk.remember("status at", str(time.time()))
    await desk.remember("headline", headline)
    return None


def _is_confirming_merge(desk: Desk) -> bool:
    """That takes a moment, and is no reason to show a ready run as working."""
    left = [step.stage for step in desk.run.steps.values() if not step.complete]
    was_ready = desk.memory.get("label") == digest(Label.READY)
    return was_ready and left == ["deliver"] and label_of(desk.run) is Label.WORKING


async def _write_status(desk: Desk, text: str, need: Need) -> None:
    thread, body = desk.run.number, {"body": desk.comments.body("status", text)}
    if "status id" not in desk.memory and (earlier := await desk.comments.find(thread, "status")):
        await desk.remember("status id", str(earlier.id))
    if comment_id := desk.memory.get("status id"):
        with tolerating(404):  # someone has deleted it
            await desk.client.write("PATCH", f"issues/comments/{comment_id}", body, need)
            return
        await desk.comments.forget(thread, "status")
        await desk.forget("status id")
    await desk.remember("status id", str((await desk.comments.post(thread, "status", text)).id))


async def publish_label(desk: Desk) -> None:
    """Adds before it removes, so that a run is never seen without a label."""
    wanted, path = label_of(desk.run), f"issues/{desk.run.number}/labels"

    async def write() -> None:
        present = {label["name"].lower() for label in await desk.client.list(path)} & set(Label)
        if wanted and wanted not in present:
            await desk.client.write("POST", path, {"labels": [wanted]})
        for name in sorted(present - {wanted}):
            with tolerating(404):
                await desk.client.write("DELETE", f"{path}/{segment(name)}")

    # A label that calls for a person comes only after the comment that says what for.
    too_early = wanted in (Label.WAITING, Label.READY) and desk.run.waits() and _is_unpushed(desk.run)
    if not (too_early or _is_confirming_merge(desk)):
        await desk.if_changed("label", wanted, write)
