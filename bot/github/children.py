"""A run's children: their issues from GitHub, and their runs from Redis."""

from collections.abc import Iterable
from dataclasses import dataclass

from bot.base.json_object import Json
from bot.github.client import RepoClient
from bot.github.errors import tolerating
from bot.store.ids import ThreadKey
from bot.store.runs import Runs
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.runtime.children import SubIssue


@dataclass(frozen=True)
class GitHubChildren:
    client: RepoClient
    store: Runs
    repository_id: int

    async def sub_issues(self, issue: int) -> list[SubIssue]:
        return [
            SubIssue(
                number=sub["number"],
                title=sub["title"],
                body=sub["body"] or "",
                labels=[label["name"].lower() for label in sub["labels"]],
                blocked_by=[
                    other["number"] for other in await self._here(f"issues/{sub['number']}/dependencies/blocked_by")
                ],
            )
            for sub in await self._here(f"issues/{issue}/sub_issues")
            if sub["state"] == "open"
        ]

    async def runs(self, issues: Iterable[int]) -> dict[int, Checkpoint]:
        return {
            run.number: run for run in await self.store.load_many([ThreadKey(self.repository_id, n) for n in issues])
        }

    async def _here(self, path: str) -> list[Json]:
        """Linked issues of this repository. An older server has no such links."""
        linked = []
        with tolerating(404):
            linked = await self.client.list(path)
        return [
            issue for issue in linked if issue["repository_url"].lower().endswith(f"/{self.client.full_name.lower()}")
        ]
