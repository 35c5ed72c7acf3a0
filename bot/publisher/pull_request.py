"""Opens the run's pull request as a draft, describes it, and marks it ready."""

import re
from functools import partial

from bot.base.branches import pull_request_title
from bot.github.errors import GitHubRefused, GitHubUnavailable
from bot.messages.run_view import RunView
from bot.publisher.comments import MAX_BODY_BYTES, marker
from bot.publisher.context import PublishContext
from bot.publisher.overflow_link import link_to_whole
from bot.publisher.retarget import retarget
from bot.publisher.screenshots import with_screenshots
from stages.framework.artifacts.access import DESCRIPTION
from stages.framework.artifacts.markdown_sections import blocks
from stages.framework.artifacts.plan import PLAN
from stages.framework.artifacts.spec import SPEC
from stages.framework.engine.checkpoint import Branch, Checkpoint, WaitFor, digest
from stages.framework.engine.manifest import RouteKind, Trait
from stages.framework.engine.properties import has_completed, has_unbuilt_tasks, route_of, step_with
from stages.framework.engine.signals import PullRequestOpened
from stages.toolkit.base.json_object import Json
from stages.toolkit.base.untrusted import inert, shorten_markdown

LEAST_ROOM_BYTES = 2000

_START, _END = marker("description"), marker("description-end")
_DRAFT = """mutation($id: ID!) { convertPullRequestToDraft(input: {pullRequestId: $id}) { clientMutationId } }"""
_READY = """mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }"""


async def publish_pull_request(context: PublishContext) -> None:
    run, branch = context.run, context.run.branch
    if not (branch and branch.pushed and step_with(run, Trait.DELIVERS)) or run.ended or run.halt:
        return
    if run.pull_request is None:
        if branch.pushed == branch.base_commit:  # GitHub opens none without a commit
            return
        await _open(context, branch)
    if context.memory.pull_request_base != branch.base and branch.pushed == branch.head:
        await retarget(context, branch.base)
    ready = context.view.ready and branch.pushed == branch.head
    if ready:
        await context.if_changed("description", _description(context.view), partial(_update_description, context))
        await context.if_changed("draft", False, partial(_set_draft, context, False))
    # If it is neither ready nor being built it stays as it is, so that a dismissed finding does not make it flicker.
    elif _is_building(run) and not run.on_pull_request and "draft" in context.memory.digests:
        await context.if_changed("draft", True, partial(_set_draft, context, True))


def _is_building(run: Checkpoint) -> bool:
    is_back_at_plan = bool(run.waiting_steps(WaitFor.GATE)) and not has_completed(run, Trait.SPAWNS_TASKS)
    return has_unbuilt_tasks(run) or is_back_at_plan


async def _open(context: PublishContext, branch: Branch) -> None:
    owner = context.forge.installed.owner
    existing = await context.client.get("pulls", head=f"{owner}:{branch.name}", state="open")
    pull: Json = existing[0] if existing else await _create(context, branch)
    context.opened_pull_request = True
    await context.record(PullRequestOpened(pull["number"]))
    context.memory.pull_request_base = pull["base"]["ref"]
    await context.save_memory()


async def _create(context: PublishContext, branch: Branch) -> Json:
    """Open it as a draft or, where GitHub has no drafts, as an ordinary pull request."""
    title = await pull_request_title(context.forge.repository, context.run, branch, context.view.artifacts)
    fields = {
        "title": context.redact(title),
        "head": branch.name,
        "base": branch.base,
        "body": await _block(context, MAX_BODY_BYTES),
    }
    try:
        return dict(await context.client.write("POST", "pulls", fields | {"draft": True}))
    except GitHubRefused as error:
        if "already exists" in error.message:  # an earlier try landed, and is not listed yet
            raise GitHubUnavailable(error.status, error.message) from None
        if "draft" not in error.message.lower():
            raise
    return dict(await context.client.write("POST", "pulls", fields))


def _description(view: RunView) -> str:
    artifacts = view.artifacts
    if view.ready or SPEC not in artifacts:
        return artifacts.text(DESCRIPTION)
    return blocks(
        inert(artifacts.spec.summary),
        "This is a draft. The proof will stand here once the work is done.",
        view.links(SPEC, PLAN),
    )


async def _block(context: PublishContext, room: int) -> str:
    """Arcus's part of the description, between its two markers, shortened to about `room` bytes."""
    run = context.run
    relation = "Asked for in" if route_of(run).kind is RouteKind.NOTES else "Closes"
    closes = "" if run.on_pull_request else f"{relation} #{run.number}"
    text = await with_screenshots(context, run.with_signed_ids(_description(context.view)))
    link = await link_to_whole(context, DESCRIPTION if context.view.ready else SPEC, text, room)
    return blocks(_START, shorten_markdown(context.redact(text), room, link), closes, _END)


async def _update_description(context: PublishContext) -> None:
    """Replace Arcus's part of the description, and keep what people wrote. With no room left, post a comment."""
    path = f"pulls/{context.run.pull_request}"
    body = (await context.client.get(path))["body"] or ""
    before, *rest = re.split(f"{_START}.*?{_END}", body, maxsplit=1, flags=re.DOTALL)
    after = "".join(rest)
    room = MAX_BODY_BYTES - len((before + after).encode())
    if room < LEAST_ROOM_BYTES:
        text = await _block(context, MAX_BODY_BYTES - LEAST_ROOM_BYTES)
        await context.comments.post_once(context.thread, f"description-{digest(text)[:12]}", text)
        return
    new_body = blocks(before.strip(), await _block(context, room), after.strip())
    if new_body != body:
        await context.client.write("PATCH", path, {"body": new_body})


async def _set_draft(context: PublishContext, draft: bool) -> None:
    pull = await context.client.get(f"pulls/{context.run.pull_request}")
    if pull["state"] != "open" or pull.get("draft", False) == draft:
        return
    try:
        await context.client.graphql(_DRAFT if draft else _READY, id=pull["node_id"])
    except GitHubRefused:
        if not draft:  # some of GitHub's plans have no drafts
            raise
