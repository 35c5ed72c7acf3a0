"""Files issues: a campaign's children, and other work that a task came across."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from bot.github.errors import GONE, tolerating
from bot.messages.campaign import child_issue, discovered_issue
from bot.publisher.comments import marker, since
from bot.publisher.context import PublishContext
from stages.framework.engine.checkpoint import digest
from stages.framework.engine.signals import IssuesFiled
from stages.toolkit.base.json_object import Json
from stages.toolkit.base.untrusted import plain

MAX_ISSUE_TITLE = 250


@dataclass(frozen=True)
class _NewIssue:
    name: str  # its key in the run's `issues`
    title: str
    body: Callable[[dict[str, int]], str]  # given the numbers of the issues filed before it, by name
    is_child: bool = False
    blocked_by: Sequence[str] = ()


async def file_children(context: PublishContext) -> None:
    """File an issue for each of a campaign's children that has none."""
    children, _ = context.view.artifacts.campaign.ordered()
    issues = []
    for child in children:
        if not child.issue:
            body, blockers = partial(child_issue, context.view, child), [f"child-{key}" for key in child.blocked_by]
            issues.append(_NewIssue(child.name, child.title, body, is_child=True, blocked_by=blockers))
    await _file(context, issues)


async def file_discoveries(context: PublishContext) -> None:
    """File an issue for each piece of other work that the run's tasks came across."""
    issues = {}
    for task in context.view.artifacts.proof.tasks:
        for discovery in task.discovered:
            name = f"found-{digest(discovery.title)[:8]}"
            issues[name] = _NewIssue(name, discovery.title, partial(discovered_issue, context.run, discovery))
    await _file(context, list(issues.values()))


async def _file(context: PublishContext, issues: list[_NewIssue]) -> None:
    """File and link the issues, and only then tell the run. After a crash they are found again by their markers."""
    run = context.run
    if all(issue.name in run.issues for issue in issues):
        return
    prefix = f"issue-{run.number}-{run.attempt}-"
    filed = await _already_filed(context, prefix)
    for issue in issues:
        if issue.name not in filed:
            title = " ".join(plain(context.redact(issue.title)).split())[:MAX_ISSUE_TITLE]
            body = context.comments.body(prefix + issue.name, issue.body(_numbers(filed)))
            filed[issue.name] = await context.client.write("POST", "issues", {"title": title, "body": body})
        if issue.is_child:
            await _link_child(context, filed[issue.name], [filed[name] for name in issue.blocked_by if name in filed])
    await context.record(IssuesFiled(_numbers(filed)))


def _numbers(filed: dict[str, Json]) -> dict[str, int]:
    return {name: issue["number"] for name, issue in filed.items()}


async def _already_filed(context: PublishContext, prefix: str) -> dict[str, Json]:
    """The issues that Arcus has filed with a marker that starts with `prefix`, by the rest of the marker."""
    login = (await context.identity()).login
    filed = {}
    for issue in await context.client.list("issues", state="all", creator=login, since=since(context.run.started_at)):
        found = re.search(marker(rf"{prefix}(\S+)"), issue["body"] or "")
        if found and issue["user"]["login"] == login:
            filed[found[1]] = issue
    return filed


async def _link_child(context: PublishContext, issue: Json, blockers: list[Json]) -> None:
    """Make it a sub-issue, blocked by others. On a server without such links, the issues' texts say the same."""
    memory = context.memory
    if not memory.lacks_sub_issues:
        link = {"sub_issue_id": issue["id"]}
        memory.lacks_sub_issues = not await _link(context, "sub_issues", context.run.number, link)
    for blocker in blockers:
        if not memory.lacks_dependencies:
            link = {"issue_id": blocker["id"]}
            memory.lacks_dependencies = not await _link(context, "dependencies/blocked_by", issue["number"], link)
    await context.save_memory()


async def _link(context: PublishContext, kind: str, number: int, body: Json) -> bool:
    """Link two issues. False if the server has no links of this kind."""

    async def write() -> None:
        with tolerating(422):  # they are linked already, or the parent is full
            await context.client.write("POST", f"issues/{number}/{kind}", body)

    with tolerating(*GONE):
        await context.once(f"link {kind} {number} {body}", write)
        return True
    return False
