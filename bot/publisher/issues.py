"""The issues that a run files: a campaign's children, and work that a child came across."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bot.base.json_object import Json
from bot.github.errors import GONE, tolerating
from bot.messages.campaign import child_issue, discovered_issue
from bot.publisher.comments import since
from bot.publisher.context import PublishContext
from stages.framework.engine.checkpoint import digest
from stages.framework.engine.signals import IssuesFiled
from stages.toolkit.base.untrusted import plain


@dataclass(frozen=True)
class Wanted:
    name: str
    title: str
    body: Callable[[dict[str, int]], str]  # given the numbers of those filed before it
    blocked_by: list[str]
    is_child: bool


async def file_children(context: PublishContext) -> None:
    order, _ = context.view.artifacts.campaign.ordered()
    wanted = [
        Wanted(
            child.name,
            child.title,
            partial(child_issue, context.view, child),
            [f"child-{key}" for key in child.blocked_by],
            True,
        )
        for child in order
        if not child.issue
    ]
    await _file(context, wanted)


async def file_discoveries(context: PublishContext) -> None:
    found = [discovery for task in context.view.artifacts.proof.tasks for discovery in task.discovered]
    wanted = [
        Wanted(f"found-{digest(each.title)[:8]}", each.title, partial(discovered_issue, context.run, each), [], False)
        for each in found
    ]
    await _file(context, list({each.name: each for each in wanted}.values()))


async def _file(context: PublishContext, wanted: list[Wanted]) -> None:
    """The run hears of them only once all are filed and linked. Until then their markers are the record."""
    run = context.run
    if all(each.name in run.issues for each in wanted):
        return
    prefix = f"issue-{run.number}-{run.attempt}-"
    filed = await _filed_already(context, prefix)
    for each in wanted:
        if each.name not in filed:
            body = context.comments.body(
                prefix + each.name, each.body({name: issue["number"] for name, issue in filed.items()})
            )
            title = " ".join(plain(context.redact(each.title)).split())[:250]
            filed[each.name] = await context.client.write("POST", "issues", {"title": title, "body": body})
        if each.is_child:
            issue = filed[each.name]
            await _link_child(context, issue, [filed[name] for name in each.blocked_by if name in filed])
    await context.record(IssuesFiled({name: issue["number"] for name, issue in filed.items()}))


async def _filed_already(context: PublishContext, prefix: str) -> dict[str, Json]:
    login = (await context.identity()).login
    own = [
        i
        for i in await context.client.list("issues", state="all", creator=login, since=since(context.run.started_at))
        if i["user"]["login"] == login
    ]
    return {
        found[1]: issue for issue in own if (found := re.search(rf"<!-- arcus:{prefix}(\S+) -->", issue["body"] or ""))
    }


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
