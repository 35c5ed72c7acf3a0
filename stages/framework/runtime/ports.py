"""The interfaces through which a step reaches the outside. The service backs them with GitHub and Redis."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Protocol

from pydantic import BaseModel

from stages.framework.engine.checkpoint import AuditEntry
from stages.toolkit.agents.interface import Meter, Usage
from stages.toolkit.base.formats import Format

MAX_DETAIL = 4000  # characters in one entry of the audit log


@dataclass(frozen=True)
class PullRequest:
    base: str
    branch: str
    head: str
    from_fork: bool
    merged: bool


@dataclass(frozen=True)
class ThreadComment:
    """One comment in a review thread."""

    id: int
    by: str
    text: str
    by_writer: bool
    own: bool = False  # Arcus wrote it


@dataclass(frozen=True)
class ReviewThread:
    """A conversation on a line of a pull request."""

    id: int  # that of its first comment
    path: str
    line: int | None
    hunk: str
    comments: list[ThreadComment]

    @property
    def claim(self) -> ThreadComment | None:
        """The latest comment that is not Arcus's own, which is the one to answer."""
        return next((each for each in reversed(self.comments) if not each.own), None)


@dataclass(frozen=True)
class CiCheck:
    """A check run or a commit status."""

    id: int
    name: str
    by: str
    suite: int
    conclusion: str | None  # None while it runs
    summary: str
    is_job: bool  # of the forge's own CI, so that it has a log and can be rerun

    @property
    def failed(self) -> bool:
        return self.conclusion in ("failure", "timed_out", "startup_failure")


class Forge(Protocol):
    """Read-only access to the host of the repository, such as GitHub."""

    @property
    def default_branch(self) -> str: ...

    async def fetch_branch(self, name: str) -> str | None:
        """Fetch a branch into the local repository. Return its head, or None if there is no such branch."""

    async def fetch_pull_request(self, number: int) -> PullRequest: ...

    async def pull_requests_closing(self, issue: int) -> list[int]: ...

    async def open_threads(self, pull_request: int) -> list[ReviewThread]:
        """Return the review threads that are not resolved."""

    async def checks(self, commit: str) -> list[CiCheck]:
        """Return the latest attempt of each check on a commit."""

    def log(self, check: CiCheck) -> AsyncIterator[bytes]:
        """Stream a check's log. The stream is empty if there is none, or it cannot be read."""


class SavedCall(BaseModel):
    """An agent call that has ended. It is kept so that a repeated step does not pay for it again."""

    format: Format = 1
    name: str
    key: str | None = None  # what it was asked; None once its answer must not be used again
    answer: str = ""
    tree: str | None = None
    commit: str | None = None  # carries the tree between workers
    pack: str = ""  # in base64, that commit of a blind call, which must be in no bundle that a builder's worker unpacks
    model: str
    usage: Usage


class Ledger(Protocol):
    """The durable records that a step reads and adds to: agent calls, bundles and the audit log."""

    @property
    def meter(self) -> Meter: ...

    async def calls(self) -> list[SavedCall]: ...

    async def save_call(self, call: SavedCall, transcript: str | None = None) -> None: ...

    async def keep_bundle(self, commit: str, bundle: bytes) -> None:
        """Save a git bundle of commits that are not pushed yet."""

    async def bundles(self) -> list[bytes]:
        """Return the bundles that any step of the run has saved."""

    async def audit(self) -> list[AuditEntry]: ...

    async def record(self, event: str, detail: str) -> None:
        """Add to the audit log."""

    async def explain_delay(self, message: str) -> None:
        """Tell people why the step is taking longer, such as a provider's rate limit."""
