"""The pipeline's `Forge` for a person's checkout. It has branches, and no pull requests, checks or issues."""

from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass

from bot.local.checkout import LocalCheckout
from stages.framework.engine.checkpoint import Branch, Checkpoint
from stages.framework.runtime.children import SubIssue
from stages.framework.runtime.ports import CiCheck, PullRequest, ReviewThread
from stages.framework.runtime.stops import blocked
from stages.toolkit.git.repository import Repository

# The base of a run that builds on a commit and not on another branch: with a detached head, or an adopted branch.
HEAD = "HEAD"


def current_branch(checkout: LocalCheckout) -> str:
    return checkout.git("branch", "--show-current").strip() or HEAD


@dataclass(frozen=True)
class CheckoutForge:
    checkout: LocalCheckout
    repository: Repository
    branch: Branch | None = None  # the run's, once it has one

    @property
    def default_branch(self) -> str:
        """The current branch, since whoever runs Arcus here trusts what they have checked out."""
        return current_branch(self.checkout)

    async def fetch_branch(self, name: str) -> str | None:
        """Copy a branch from the checkout, and return its commit. Any but the run's own may be `origin`'s."""
        if name == HEAD:
            spellings = [self.branch.base_commit if self.branch else HEAD]
        elif self.branch and name == self.branch.name:
            spellings = [f"refs/heads/{name}"]
        else:
            spellings = [f"refs/heads/{name}", f"refs/remotes/origin/{name}"]
        commit = next(filter(None, map(self.checkout.commit, spellings)), None)
        if commit:
            await self.checkout.copy(self.repository, commit)
        return commit

    async def fetch_pull_request(self, number: int) -> PullRequest:
        raise blocked("A local checkout has no pull requests.")

    async def pull_requests_closing(self, issue: int) -> list[int]:
        return []

    async def open_threads(self, pull_request: int) -> list[ReviewThread]:
        return []

    async def checks(self, commit: str) -> list[CiCheck]:
        return []

    def log(self, check: CiCheck) -> AsyncIterator[bytes]:
        raise blocked("A local checkout has no CI.")

    async def sub_issues(self, issue: int) -> list[SubIssue]:
        return []

    async def runs(self, issues: Iterable[int]) -> dict[int, Checkpoint]:
        return {}
