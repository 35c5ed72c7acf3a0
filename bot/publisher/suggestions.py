"""Posts a reviewer's replacements as suggestions that can be applied with one click."""

from functools import partial

import structlog

from bot.github.errors import GitHubRefused
from bot.messages.findings import finding_line
from bot.publisher.context import PublishContext
from stages.framework.artifacts.markdown_sections import blocks
from stages.framework.artifacts.review import Finding
from stages.framework.engine.checkpoint import Branch, digest
from stages.review.reviewers.diff_pages import paged_diff
from stages.toolkit.base.json_object import Json
from stages.toolkit.base.untrusted import fenced, inert

log = structlog.get_logger()

SUGGESTIONS_AT_ONCE = 30


async def publish_suggestions(context: PublishContext, branch: Branch) -> None:
    findings = [each for each in context.view.artifacts.review.open_findings() if each.replacement is not None]
    if findings:
        ids = [finding.id for finding in findings]
        await context.if_changed("suggestions", ids, partial(_write, context, branch, findings))


async def _write(context: PublishContext, branch: Branch, findings: list[Finding]) -> None:
    diff = await paged_diff(context.forge.repository, branch.base_commit, branch.head, trusted=branch.base_commit)
    posted = await context.comments.own(context.thread, "pulls")
    comments = []
    for finding in findings:
        name = f"finding-{digest(finding.id, finding.title)[:12]}"
        hunks = diff.hunks.get(finding.path, [])
        # GitHub refuses a whole review for one line outside the diff, so such a finding is only an annotation.
        in_diff = any(finding.start_line in hunk and finding.end_line in hunk for hunk in hunks)
        if in_diff and name not in posted and (comment := _comment(context, name, finding)):
            comments.append(comment)

    pull = f"pulls/{context.run.pull_request}"
    review = {"commit_id": branch.head, "event": "COMMENT", "body": "Suggestions that you can apply here."}
    for start in range(0, len(comments), SUGGESTIONS_AT_ONCE):
        batch = comments[start : start + SUGGESTIONS_AT_ONCE]
        try:
            await context.client.write("POST", f"{pull}/reviews", review | {"comments": batch})
        except GitHubRefused as error:  # GitHub's diff can differ from git's; the annotations have it all
            log.warning("suggestions not made", pull=pull, cause=str(error))


def _comment(context: PublishContext, name: str, finding: Finding) -> Json | None:
    """The review comment for a finding. None if its code would not arrive intact."""
    replacement = finding.replacement or ""
    text = blocks(finding_line(finding), inert(finding.detail), fenced(replacement, "suggestion"))
    body = context.comments.body(name, text)
    # Shortened, redacted or missing an invisible character, it would put wrong code in with one click.
    expected = replacement.replace("\r\n", "\n")
    if fenced(expected, "suggestion") not in body or expected not in body:
        return None
    comment = {"path": finding.path, "line": finding.end_line, "side": "RIGHT", "body": body}
    if finding.start_line < finding.end_line:
        comment |= {"start_line": finding.start_line, "start_side": "RIGHT"}
    return comment
