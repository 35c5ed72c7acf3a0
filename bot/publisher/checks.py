"""Check runs with their annotations, and inline suggestions."""

from functools import partial

import structlog

from bot.github.errors import GitHubRefused
from bot.messages.checks import REVIEW_CHECK, CheckRunContent, checks_for
from bot.messages.findings import finding_line
from bot.messages.status import Label, label_of
from bot.publisher.comments import MAX_BODY_BYTES
from bot.publisher.context import PublishContext
from bot.publisher.overflow_link import link_to_whole
from handlers.on_pull_request import APPROVE_BUTTON
from stages.framework.artifacts.outline import blocks
from stages.framework.artifacts.review import REVIEW_MD, Finding
from stages.framework.engine.checkpoint import State, digest
from stages.framework.runtime.context import code_tree
from stages.review.reviewers.diff_pages import paged_diff
from stages.toolkit.base.untrusted import fenced, inert, shorten_markdown

log = structlog.get_logger()

ANNOTATIONS_AT_ONCE = 50
MAX_SUGGESTIONS = 30
MAX_TITLE_CHARACTERS = 255
_BUTTON = {"label": "Approve", "description": "Build this plan", "identifier": APPROVE_BUTTON}


async def publish_checks(context: PublishContext) -> None:
    run, branch = context.run, context.run.branch
    if not (branch and branch.pushed and run.pull_request) or branch.pushed != branch.head:
        return
    tree = await code_tree(context.forge.repository, run, branch.head)
    checks, stopped = checks_for(context.view, tree), label_of(run) is not Label.WORKING
    # A commit that is only passed through gets the review's verdict on it, and no more.
    if not stopped and context.memory.all_checks_on != branch.head:
        checks = [check for check in checks if check.conclusion == "failure"]
    for check in checks:
        await context.if_changed(
            f"check {check.name}", (branch.head, check), partial(_write, context, branch.head, check)
        )
    if stopped and context.memory.all_checks_on != branch.head:
        context.memory.all_checks_on = branch.head
        await context.save_memory()
    suggested = [
        finding for finding in context.view.artifacts.review.open_findings() if finding.replacement is not None
    ]
    if stopped and suggested and run.state is not State.CANCELLED and context.view.artifacts.review.tree == tree:
        await context.if_changed(
            "suggestions",
            [f.id for f in suggested],
            partial(_suggest, context, branch.base_commit, branch.head, suggested),
        )


async def _write(context: PublishContext, head: str, check: CheckRunContent) -> None:
    """Annotations can only be added, so new content is a new check run, and a retry goes on from GitHub's count."""
    redact = context.redact
    external_id = f"{context.run.number}:{check.approves}:{digest(check)[:16]}"
    summary = redact(context.run.with_signed_ids(check.summary))
    link = await link_to_whole(context, REVIEW_MD if check.name == REVIEW_CHECK else None, summary, MAX_BODY_BYTES)
    title = redact(check.title)[:MAX_TITLE_CHARACTERS]
    output = {"title": title, "summary": shorten_markdown(summary, MAX_BODY_BYTES, link) or title}
    notes = [
        note | {"title": redact(note["title"])[:MAX_TITLE_CHARACTERS], "message": _cut(redact(note["message"]))}
        for note in check.annotations
    ]
    latest = await context.client.list(f"commits/{head}/check-runs", "check_runs", check_name=check.name)
    shown = next((each for each in latest if each["external_id"] == external_id), None)
    if shown is None:
        fields = {"name": check.name, "head_sha": head, "external_id": external_id, "conclusion": check.conclusion}
        clickable = check.approves and await context.store.polls.webhooks_arrive()  # no poll brings a click
        body = {
            "details_url": f"{context.view.repository_url}/pull/{context.run.pull_request}",  # where to act on it
            "output": output | {"annotations": notes[:ANNOTATIONS_AT_ONCE]},
            "actions": [_BUTTON] if clickable else [],
        }
        shown = await context.client.write("POST", "check-runs", fields | body)
    for at in range(shown["output"]["annotations_count"], len(notes), ANNOTATIONS_AT_ONCE):
        batch = {"output": output | {"annotations": notes[at : at + ANNOTATIONS_AT_ONCE]}}
        await context.client.write("PATCH", f"check-runs/{shown['id']}", batch)


def _cut(message: str) -> str:
    return message.encode()[:MAX_BODY_BYTES].decode(errors="ignore")


async def _suggest(context: PublishContext, base: str, head: str, findings: list[Finding]) -> None:
    """One line outside the diff would lose the whole review, so such a finding stays an annotation alone."""
    pull = f"pulls/{context.run.pull_request}"
    hunks = (await paged_diff(context.forge.repository, base, head, trusted=base)).hunks
    made = await context.comments.own(context.thread, "pulls")
    comments = []
    for finding in findings:
        name = f"finding-{digest(finding.id, finding.title)[:12]}"
        in_diff = any(finding.start_line in hunk and finding.end_line in hunk for hunk in hunks.get(finding.path, []))
        text = blocks(finding_line(finding), inert(finding.detail), fenced(finding.replacement or "", "suggestion"))
        body = context.comments.body(name, text)
        # Shortened, redacted or without an invisible character, it would put wrong code in with one click.
        code = (finding.replacement or "").replace("\r\n", "\n")
        if in_diff and name not in made and fenced(code, "suggestion") in body and code in body:
            start = (
                {"start_line": finding.start_line, "start_side": "RIGHT"}
                if finding.start_line < finding.end_line
                else {}
            )
            place = {"path": finding.path, "line": finding.end_line, "side": "RIGHT"}
            comments.append(place | start | {"body": body})
    for at in range(0, len(comments), MAX_SUGGESTIONS):
        review = {"commit_id": head, "event": "COMMENT", "body": "Suggestions that you can apply here."}
        try:
            await context.client.write(
                "POST", f"{pull}/reviews", review | {"comments": comments[at : at + MAX_SUGGESTIONS]}
            )
        except GitHubRefused as error:  # GitHub's diff can differ from git's; the annotations have it all
            log.warning("suggestions not made", pull=pull, cause=str(error))
