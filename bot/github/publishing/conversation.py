"""What the run says on its issue and its pull request."""

import time
from datetime import datetime
from functools import partial

from bot.github.client import GitHubRefused, segment
from bot.github.publishing.desk import Desk
from bot.github.views.status import Label, label_of, status_text
from bot.github.views.waits import ending_text, wait_text
from stages.documents.plan import PLAN
from stages.engine.checkpoint import Shown, WaitFor, digest
from stages.engine.signals import WaitShown
from stages.untrusted import inert


async def publish_notices(desk: Desk) -> None:
    run = desk.run
    for notice in run.notices:
        name = f"notice-{run.number}-{run.attempt}-{notice.id}"
        await desk.if_changed(
            name, True, partial(desk.comments.post_once, notice.thread or desk.thread, name, inert(notice.text))
        )


async def publish_waits(desk: Desk) -> None:
    run = desk.run
    unpushed = bool(run.branch and run.branch.name and run.branch.pushed != run.branch.head)
    for step, wait in [*run.waiting_steps(), *([(None, run.halt)] if run.halt else [])]:
        # What asks for a decision is shown only once GitHub has what it is about.
        if (
            wait.shown
            or wait.waits_for is WaitFor.CHILDREN
            or (wait.waits_for in (WaitFor.GATE, WaitFor.MERGE) and (unpushed or run.halt))
        ):
            continue
        # A pull request that becomes ready again with the same code is no news.
        occasion = "" if wait.waits_for is WaitFor.MERGE else f"-{wait.opened_in}"
        name, text = f"wait-{run.number}-{run.attempt}-{wait.id}{occasion}", wait_text(desk.scene, step, wait)
        comment = await desk.comments.post_once(desk.thread, name, text, desk.scene.link(PLAN))
        at = datetime.fromisoformat(comment["created_at"])
        shown = Shown(at=at, comment_id=comment["id"], opened_pull_request=desk.opened_pull_request)
        await desk.signal(WaitShown(wait.digest, wait.opened_in, shown))


async def publish_ending(desk: Desk) -> None:
    run = desk.run
    if run.ended:
        text = ending_text(desk.scene)
        # The same review of the same code is not said twice.
        occasion = digest(desk.scene.dossier.review.tree, text)[:12] if run.route == "review" else run.attempt
        name = f"end-{run.number}-{occasion}"
        await desk.if_changed(name, True, partial(desk.comments.post_once, desk.thread, name, text))


async def publish_status(desk: Desk) -> float | None:
    """If the edit is put off, the seconds until it is due."""
    text, label = status_text(desk.scene), label_of(desk.run)
    headline = digest(label, desk.scene.delay)
    due_in = float(desk.memory.get("status at", 0)) + desk.service.settings.status_seconds - time.time()
    if desk.memory.get("status") == digest(text):
        return None
    if label is Label.WORKING and desk.memory.get("headline") == headline and due_in > 0:
        return due_in
    await desk.if_changed("status", text, partial(_write_status, desk, text))
    await desk.remember("status at", str(time.time()))
    await desk.remember("headline", headline)
    return None


async def _write_status(desk: Desk, text: str) -> None:
    body = desk.comments.body("status", text)
    if comment_id := desk.memory.get("status id"):
        try:
            await desk.client.write("PATCH", f"issues/comments/{comment_id}", {"body": body})
            return
        except GitHubRefused as error:
            if error.status != 404:  # someone deleted it
                raise
    comment = await desk.comments.post_once(desk.run.number, "status", text)
    await desk.remember("status id", str(comment["id"]))
    if comment["body"] != body:  # it is an earlier attempt's
        await desk.client.write("PATCH", f"issues/comments/{comment['id']}", {"body": body})


async def publish_label(desk: Desk) -> None:
    """Adds before it removes, so that a run is never seen without a label."""
    wanted, path = label_of(desk.run), f"issues/{desk.run.number}/labels"

    async def write() -> None:
        present = {label["name"].lower() for label in await desk.client.list(path)} & set(Label)
        if wanted and wanted not in present:
            await desk.client.write("POST", path, {"labels": [wanted]})
        for name in sorted(present - {wanted}):
            await desk.client.write("DELETE", f"{path}/{segment(name)}")

    # A label that calls for a person comes only after the comment that says what for.
    branch = desk.run.branch
    if (
        wanted in (Label.WAITING, Label.READY)
        and desk.run.waits()
        and branch
        and branch.name
        and branch.pushed != branch.head
    ):
        return
    await desk.if_changed("label", wanted, write)
