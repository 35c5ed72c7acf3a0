"""Posts the comments that a run makes once: its notices, what it waits for, and how it ended."""

from functools import partial

import structlog

from bot.github.errors import GitHubRefused
from bot.messages.endings import ending_text
from bot.messages.waits import wait_text
from bot.publisher.comments import MAX_BODY_BYTES, ending_name
from bot.publisher.context import PublishContext
from bot.publisher.overflow_link import link_to_whole
from stages.framework.engine.checkpoint import Checkpoint, Shown, Step, Wait, WaitFor, digest
from stages.framework.engine.properties import route_of
from stages.framework.engine.signals import WaitShown
from stages.toolkit.base.untrusted import inert

log = structlog.get_logger()


async def publish_notices(context: PublishContext) -> None:
    run = context.run
    for notice in run.notices:
        name = f"notice-{run.number}-{run.attempt}-{notice.id}"
        thread = notice.thread or context.thread
        await context.once(name, partial(_post_notice, context, thread, name, inert(notice.text)))


async def _post_notice(context: PublishContext, thread: int, name: str, text: str) -> None:
    try:
        await context.comments.post_once(thread, name, text)
    except GitHubRefused as error:
        if thread == context.thread:
            raise
        # Another thread that is deleted or locked must not hold up the rest of the publish.
        log.warning("notice not posted", thread=thread, cause=str(error))


async def publish_waits(context: PublishContext) -> None:
    """Post a comment for each thing that the run needs from a person, and tell the run that it is shown."""
    run = context.run
    for step, wait in run.waiting_steps():
        await _publish_wait(context, step, wait)
    if run.halt:
        await _publish_wait(context, None, run.halt)


async def _publish_wait(context: PublishContext, step: Step | None, wait: Wait) -> None:
    run = context.run
    if wait.shown or wait.waits_for is WaitFor.CHILDREN:
        return
    # A request to approve or to merge is shown only once GitHub has what it is about.
    if wait.waits_for in (WaitFor.GATE, WaitFor.MERGE) and (has_unpushed_commits(run) or run.halt):
        return
    name = f"wait-{run.number}-{run.attempt}-{wait.id}"
    if wait.waits_for is not WaitFor.MERGE:  # a pull request that is ready again with the same code is no news
        name += f"-{wait.opened_in}"
    text = wait_text(context.view, step, wait)
    link = await link_to_whole(context, _gate_artifact(context, step), text, MAX_BODY_BYTES)
    comment = await context.comments.post_once(context.thread, name, text, link)
    shown = Shown(at=comment.created_at, comment_id=comment.id, opened_pull_request=context.opened_pull_request)
    await context.signal(WaitShown(wait.digest, wait.opened_in, shown))


def has_unpushed_commits(run: Checkpoint) -> bool:
    return bool(run.branch and run.branch.name and run.branch.pushed != run.branch.head)


def _gate_artifact(context: PublishContext, step: Step | None) -> str | None:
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
