"""The pipeline's `Forge` for a repository on GitHub: its branches, pull requests and checks."""

import contextlib
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from bot.github.client import RepoClient
from bot.github.errors import GitHubError, GitHubUnavailable, tolerating
from bot.github.review_threads import open_threads
from bot.store.repositories import InstalledRepository
from stages.framework.runtime.ports import CiCheck, PullRequest, ReviewThread
from stages.toolkit.git.repository import GitError, PushRefused, Remote, Repository

T = TypeVar("T")

_SERVER_ERROR = re.compile(r"(?:returned error:|HTTP) (5\d\d|429)\b")
_CONCLUSIONS = {"success": "success", "failure": "failure", "error": "failure"}
_CLOSING = re.compile(r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+#(\d{1,9})\b")


def issues_closed_by(body: str | None) -> list[int]:
    """The issues that a description names with "closes #N" or the like."""
    return list(dict.fromkeys(map(int, _CLOSING.findall(body or ""))))


@dataclass(frozen=True)
class GitHubForge:
    installed: InstalledRepository
    client: RepoClient
    repository: Repository

    @property
    def default_branch(self) -> str:
        return self.installed.repository.default_branch

    async def remote(self) -> Remote:
        return Remote(self.installed.repository.clone_url, await self.client.checked_token())

    async def push(self, refspec: str) -> None:
        await self._over_git(lambda remote: self.repository.push(remote, refspec))

    async def remote_refs(self, *patterns: str) -> dict[str, str]:
        return await self._read(lambda remote: self.repository.remote_refs(remote, *patterns))

    async def _read(self, work: Callable[[Remote], Awaitable[T]]) -> T:
        """Run a git command that only reads. An error of the server becomes `GitHubUnavailable`."""
        try:
            return await self._over_git(work)
        except GitError as error:
            if found := _SERVER_ERROR.search(str(error)):
                raise GitHubUnavailable(int(found[1]), str(error)) from error
            raise

    async def _over_git(self, work: Callable[[Remote], Awaitable[T]]) -> T:
        """Run a git command with the current token, and once more with a new one if that has been revoked."""
        first = Remote(self.installed.repository.clone_url, await self.client.token())
        try:
            return await work(first)
        except GitError as error:
            if isinstance(error, PushRefused):
                raise
            second = await self.remote()
            if second == first:  # the token was not the cause
                raise
        return await work(second)

    async def fetch(self, ref: str) -> str | None:
        """Fetch a ref and the tags in its history. Returns its commit, or None if there is no such ref."""
        listing = await self.remote_refs(ref, "refs/tags/*")
        head = listing.get(ref)
        if head is None:
            return None
        # Kept, so that the next fetch brings only what is new; in hex, as "a" and "a/b" cannot both be refs.
        copy = f"refs/github/{ref.removeprefix('refs/').encode().hex()[:200]}"
        if await self.repository.resolve(copy) != head:
            await self._read(lambda remote: self.repository.fetch(remote, f"+{ref}:{copy}"))
        await self._read(lambda remote: self.repository.fetch_tags(remote, listing))
        return await self.repository.resolve(copy)

    async def fetch_branch(self, name: str) -> str | None:
        return await self.fetch(f"refs/heads/{name}")

    async def fetch_pull_request(self, number: int) -> PullRequest:
        pull = await self.client.get(f"pulls/{number}")
        return PullRequest(
            base=pull["base"]["ref"],
            branch=pull["head"]["ref"],
            head=await self.fetch(f"refs/pull/{number}/head") or pull["head"]["sha"],
            from_fork=(pull["head"]["repo"] or {}).get("id") != self.installed.repository.id,
            merged=pull["merged"],
        )

    async def pull_requests_closing(self, issue: int) -> list[int]:
        pulls = await self.client.get("pulls", state="open", sort="updated", direction="desc", per_page=100)
        return [pull["number"] for pull in pulls if issue in issues_closed_by(pull["body"])]

    async def open_threads(self, pull_request: int) -> list[ReviewThread]:
        return await open_threads(self.client, pull_request)

    async def checks(self, commit: str) -> list[CiCheck]:
        return [*await self._check_runs(commit), *await self._statuses(commit)]

    async def _statuses(self, commit: str) -> list[CiCheck]:
        statuses = []
        with tolerating(403, 404):  # the installation has not accepted that permission
            statuses = await self.client.list(f"commits/{commit}/status", "statuses")
        return [
            CiCheck(
                id=status["id"],
                name=status["context"],
                by="",
                suite=-status["id"],  # a status belongs to no suite, so each gets one of its own
                conclusion=_CONCLUSIONS.get(status["state"]),
                summary="\n".join(filter(None, (status["description"], status["target_url"]))),
                is_job=False,
            )
            for status in statuses
        ]

    async def _check_runs(self, commit: str) -> list[CiCheck]:
        checks = []
        for check in await self.client.list(f"commits/{commit}/check-runs", "check_runs"):
            app = (check["app"] or {}).get("slug")
            output = [check["output"][part] for part in ("title", "summary", "text")]
            checks.append(
                CiCheck(
                    id=check["id"],
                    name=check["name"],
                    by=f"{app}[bot]",
                    suite=(check["check_suite"] or {}).get("id", 0),
                    conclusion=check["conclusion"],
                    summary="\n".join(filter(None, output)),
                    is_job=app == "github-actions",
                )
            )
        return checks

    async def log(self, check: CiCheck) -> AsyncIterator[bytes]:
        if check.is_job:
            with contextlib.suppress(GitHubError):  # it has expired, was never written, or is behind a firewall
                async for chunk in self.client.download(f"actions/jobs/{check.id}/logs"):
                    yield chunk
