"""The issues that a run files: a campaign's children, and work that a child came across."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bot.base.json_object import Json
from bot.github.errors import GitHubRefused
from bot.messages.campaign import child_issue, discovered_issue
from bot.publisher.comments import since
from bot.publisher.context import Desk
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


async def file_children(desk: Desk) -> None:
    order, _ = desk.scene.dossier.campaign.ordered()
    wanted = [
        Wanted(
            child.name,
            child.title,
            partial(child_issue, desk.scene, child),
            [f"child-{key}" for key in child.blocked_by],
            True,
        )
        for child in order
        if not child.issue
    ]
    await _file(desk, wanted)


async def file_discoveries(desk: Desk) -> None:
    found = [discovery for task in desk.scene.dossier.proof.tasks for discovery in task.discovered]
    wanted = [
        Wanted(f"found-{digest(each.title)[:8]}", each.title, partial(discovered_issue, desk.run, each), [], False)
        for each in found
    ]
    await _file(desk, list({each.name: each for each in wanted}.values()))


async def _file(desk: Desk, wanted: list[Wanted]) -> None:
    """The run hears of them only once all are filed and linked. Until then their markers are the record."""
    run = desk.run
    if all(each.name in run.issues for each in wanted):
        return
    prefix = f"issue-{run.number}-{run.attempt}-"
    filed = await _filed_already(desk, prefix)
    for each in wanted:
        if each.name not in filed:
            body = desk.comments.body(
                prefix + each.name, each.body({name: issue["number"] for name, issue in filed.items()})
            )
            title = " ".join(plain(desk.service.redact(each.title)).split())[:250]
            filed[each.name] = await desk.client.write("POST", "issues", {"title": title, "body": body})
        if each.is_child:
            issue = filed[each.name]
            await _link(desk, "sub_issues", run.number, {"sub_issue_id": issue["id"]})
            for blocker in filter(None, map(filed.get, each.blocked_by)):
                await _link(desk, "dependencies/blocked_by", issue["number"], {"issue_id": blocker["id"]})
    await desk.note(IssuesFiled({name: issue["number"] for name, issue in filed.items()}))


async def _filed_already(desk: Desk, prefix: str) -> dict[str, Json]:
    login = (await desk.service.github.identity()).login
    own = [
        i
        for i in await desk.client.list("issues", state="all", creator=login, since=since(desk.run.started_at))
        if i["user"]["login"] == login
    ]
    return {
        found[1]: issue for issue in own if (found := re.search(rf"<!-- arcus:{prefix}(\S+) -->", issue["body"] or ""))
    }


async def _link(desk: Desk, kind: str, number: int, body: Json) -> None:
    """Where the server lacks such links, the status comment's task list and each issue's text say the same."""

    async def write() -> None:
        try:
            await desk.client.write("POST", f"issues/{number}/{kind}", body)
        except GitHubRefused as error:  # 422: it is linked already, or the parent is full
            if error.status not in (404, 410, 422):
                raise
            if error.status != 422:
                await desk.remember(f"lacks {kind}", "true")

    if f"lacks {kind}" not in desk.memory:
        await desk.if_changed(f"link {kind} {number} {body}", True, write)
