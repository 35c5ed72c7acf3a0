"""Reads a campaign's children: their issues from GitHub, and their runs from Redis."""

from collections.abc import Iterable
from dataclasses import dataclass

from bot.github.client import RepoClient
from bot.github.errors import tolerating
from bot.store.ids import ThreadKey
from bot.store.runs import Runs
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.runtime.children import SubIssue
from stages.toolkit.base.json_object import Json


@dataclass(frozen=True)
class GitHubChildren:
    client: RepoClient
    store: Runs
    repository_id: int

    async def sub_issues(self, issue: int) -> list[SubIssue]:
        """An issue's open sub-issues."""
        subs = await self._linked_issues(f"issues/{issue}/sub_issues")
        return [await self._sub_issue(sub) for sub in subs if sub["state"] == "open"]

    async def runs(self, issues: Iterable[int]) -> dict[int, Checkpoint]:
        threads = [ThreadKey(self.repository_id, number) for number in issues]
        return {run.number: run for run in await self.store.load_many(threads)}

    async def _sub_issue(self, issue: Json) -> SubIssue:
        blockers = await self._linked_issues(f"issues/{issue['number']}/dependencies/blocked_by")
        return SubIssue(
            number=issue["number"],
            title=issue["title"],
            body=issue["body"] or "",
            labels=[label["name"].lower() for label in issue["labels"]],
            blocked_by=[blocker["number"] for blocker in blockers],
        )

    async def _linked_issues(self, path: str) -> list[Json]:
        """The issues in a list of links that are in this repository. An older server has no such links."""
        linked = []
        with tolerating(404):
            linked = await self.client.list(path)
        suffix = f"/{self.client.full_name.lower()}"
        return [issue for issue in linked if issue["repository_url"].lower().endswith(suffix)]
