"""GitHub, as the pipeline reads it."""

import contextlib
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass

from bot.github.client import GitHubError, RepoClient
from bot.github.threads import open_threads
from bot.store.runs import Home
from stages.step.ports import Check, PullRequest, Thread
from stages.workspace.git import Remote, Repository

_CLOSING = re.compile(r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+#(\d{1,9})\b")


def issues_closed_by(body: str | None) -> list[int]:
    return list(dict.fromkeys(map(int, _CLOSING.findall(body or ""))))


@dataclass(frozen=True)
class GitHubForge:
    home: Home
    client: RepoClient
    repository: Repository

    @property
    def default_branch(self) -> str:
        return self.home.repository.default_branch

    async def remote(self) -> Remote:
        return Remote(self.home.repository.clone_url, await self.client.checked_token())

    async def fetch(self, ref: str) -> str | None:
        remote = await self.remote()
        head = (await self.repository.remote_refs(remote, ref)).get(ref)
        if head is None:
            return None
        # Kept, so that the next fetch brings only what is new; in hex, as "a" and "a/b" cannot both be refs.
        copy = f"refs/github/{ref.removeprefix('refs/').encode().hex()[:200]}"
        if await self.repository.resolve(copy) != head:
            await self.repository.fetch(remote, f"+{ref}:{copy}")
        return await self.repository.resolve(copy)

    async def fetch_branch(self, name: str) -> str | None:
        return await self.fetch(f"refs/heads/{name}")

    async def fetch_pull_request(self, number: int) -> PullRequest:
        pull = await self.client.get(f"pulls/{number}")
        return PullRequest(
            base=pull["base"]["ref"],
            branch=pull["head"]["ref"],
            head=await self.fetch(f"refs/pull/{number}/head") or pull["head"]["sha"],
            from_fork=(pull["head"]["repo"] or {}).get("id") != self.home.repository.id,
            merged=pull["merged"],
        )

    async def pull_requests_closing(self, issue: int) -> list[int]:
        pulls = await self.client.get("pulls", state="open", sort="updated", direction="desc", per_page=100)
        return [pull["number"] for pull in pulls if issue in issues_closed_by(pull["body"])]

    async def open_threads(self, pull_request: int) -> list[Thread]:
        return await open_threads(self.client, pull_request)

    async def checks(self, commit: str) -> list[Check]:
        return [
            Check(
                id=check["id"],
                name=check["name"],
                by=f"{(slug := (check['app'] or {}).get('slug'))}[bot]",
                suite=(check["check_suite"] or {}).get("id", 0),
                conclusion=check["conclusion"],
                summary="\n".join(filter(None, (check["output"][part] for part in ("title", "summary", "text")))),
                is_job=slug == "github-actions",
            )
            for check in await self.client.list(f"commits/{commit}/check-runs", "check_runs")
        ]

    async def log(self, check: Check) -> AsyncIterator[bytes]:
        if check.is_job:
            with contextlib.suppress(GitHubError):  # it has expired, was never written, or is behind a firewall
                async for chunk in self.client.download(f"actions/jobs/{check.id}/logs"):
                    yield chunk
