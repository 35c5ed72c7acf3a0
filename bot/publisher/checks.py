"""Publishes the run's check runs and their annotations."""

from functools import partial

from bot.messages.checks import REVIEW_CHECK, CheckRunContent, checks_for
from bot.messages.status import Label, label_of
from bot.publisher.comments import MAX_BODY_BYTES
from bot.publisher.context import PublishContext
from bot.publisher.overflow_link import link_to_whole
from bot.publisher.suggestions import publish_suggestions
from handlers.on_pull_request import APPROVE_BUTTON
from stages.framework.artifacts.review import REVIEW_MD
from stages.framework.engine.checkpoint import State, digest
from stages.framework.runtime.context import code_tree
from stages.toolkit.base.untrusted import shorten_markdown

ANNOTATIONS_AT_ONCE = 50
MAX_TITLE_CHARACTERS = 255
_BUTTON = {"label": "Approve", "description": "Build this plan", "identifier": APPROVE_BUTTON}


async def publish_checks(context: PublishContext) -> None:
    run, branch = context.run, context.run.branch
    if not (branch and branch.pushed and run.pull_request) or branch.pushed != branch.head:
        return
    tree = await code_tree(context.forge.repository, run, branch.head)
    checks, has_stopped = checks_for(context.view, tree), label_of(run) is not Label.WORKING
    # A commit that the run is only passing through gets the checks that fail, and no others.
    if not has_stopped and context.memory.all_checks_on != branch.head:
        checks = [check for check in checks if check.conclusion == "failure"]
    for check in checks:
        write = partial(_write, context, branch.head, check)
        await context.if_changed(f"check {check.name}", (branch.head, check), write)
    if not has_stopped:
        return
    context.memory.all_checks_on = branch.head
    await context.save_memory()
    if run.state is not State.CANCELLED and context.view.artifacts.review.tree == tree:
        await publish_suggestions(context, branch)


async def _write(context: PublishContext, head: str, check: CheckRunContent) -> None:
    """Create a check run, unless one with this content exists, and add the annotations that it lacks.

    Annotations cannot be changed or removed, so new content is always a new check run.
    """
    redact = context.redact
    external_id = f"{context.run.number}:{check.approves}:{digest(check)[:16]}"
    summary = redact(context.run.with_signed_ids(check.summary))
    link = await link_to_whole(context, REVIEW_MD if check.name == REVIEW_CHECK else None, summary, MAX_BODY_BYTES)
    title = redact(check.title)[:MAX_TITLE_CHARACTERS]
    output = {"title": title, "summary": shorten_markdown(summary, MAX_BODY_BYTES, link) or title}
    annotations = [
        note | {"title": redact(note["title"])[:MAX_TITLE_CHARACTERS], "message": _truncate(redact(note["message"]))}
        for note in check.annotations
    ]
    latest = await context.client.list(f"commits/{head}/check-runs", "check_runs", check_name=check.name)
    shown = next((each for each in latest if each["external_id"] == external_id), None)
    if shown is None:
        fields = {"name": check.name, "head_sha": head, "external_id": external_id, "conclusion": check.conclusion}
        has_button = check.approves and await context.store.polls.webhooks_arrive()  # no poll can see a click
        body = {
            "details_url": f"{context.view.repository_url}/pull/{context.run.pull_request}",  # where to act on it
            "output": output | {"annotations": annotations[:ANNOTATIONS_AT_ONCE]},
            "actions": [_BUTTON] if has_button else [],
        }
        shown = await context.client.write("POST", "check-runs", fields | body)
    for start in range(shown["output"]["annotations_count"], len(annotations), ANNOTATIONS_AT_ONCE):
        batch = {"output": output | {"annotations": annotations[start : start + ANNOTATIONS_AT_ONCE]}}
        await context.client.write("PATCH", f"check-runs/{shown['id']}", batch)


def _truncate(message: str) -> str:
    return message.encode()[:MAX_BODY_BYTES].decode(errors="ignore")
