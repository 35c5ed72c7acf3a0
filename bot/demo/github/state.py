"""The records that the stand-in keeps in memory. Commits and refs are in git."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, get_args

from bot.demo.github.git import BareRepository
from stages.toolkit.base.json_object import Json

Role = Literal["none", "read", "triage", "write", "maintain", "admin"]


def timestamp(moment: datetime) -> str:
    """A time as GitHub writes it. It is in whole seconds, so two events often share one, and it sorts as text."""
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def now() -> str:
    return timestamp(datetime.now(UTC))


@dataclass
class SiteAddress:
    """Where the stand-in is served. Records share one, since they may be made before there is a port."""

    url: str = ""

    @property
    def api_url(self) -> str:
        return f"{self.url}/api/v3"


@dataclass(eq=False, kw_only=True)
class Record:
    id: int
    created_at: str = field(default_factory=now)
    updated_at: str = field(default_factory=now)

    @property
    def node_id(self) -> str:
        return f"{type(self).__name__}_{self.id:x}"

    def touch(self) -> None:
        self.updated_at = now()


@dataclass(eq=False)
class User(Record):
    origin: SiteAddress
    login: str
    role: Role
    type: Literal["User", "Bot", "Organization"]
    # Of the App's installation on this account.
    installed_at: str = field(default_factory=now)
    reinstalls: int = 0
    suspended_at: str | None = None


@dataclass(eq=False)
class LabelRecord(Record):
    name: str
    color: str = "ededed"
    description: str | None = None


@dataclass(eq=False)
class Reaction(Record):
    user: User
    content: str


@dataclass(eq=False)
class IssueEvent(Record):
    actor: User
    name: str
    details: Json


@dataclass(eq=False)
class Issue(Record):
    repository: "RepositoryRecord"
    number: int
    user: User
    title: str
    body: str | None
    edited: tuple[str, User] | None = None  # when its body last was, and by whom
    closed_at: str | None = None
    state_reason: str | None = None
    labels: list[LabelRecord] = field(default_factory=list)
    comments: list["Comment"] = field(default_factory=list)
    reactions: list[Reaction] = field(default_factory=list)
    events: list[IssueEvent] = field(default_factory=list)
    pull: "Pull | None" = None
    parent: "Issue | None" = None
    sub_issues: list["Issue"] = field(default_factory=list)
    blocked_by: list["Issue"] = field(default_factory=list)

    @property
    def state(self) -> str:
        return "closed" if self.closed_at else "open"

    @property
    def api_url(self) -> str:
        return f"{self.repository.api_url}/issues/{self.number}"

    @property
    def html_url(self) -> str:
        return f"{self.repository.html_url}/{'pull' if self.pull else 'issues'}/{self.number}"


@dataclass(eq=False)
class Comment(Record):
    issue: Issue
    user: User
    body: str
    reactions: list[Reaction] = field(default_factory=list)


@dataclass
class PullBranch:
    repository: "RepositoryRecord"
    name: str
    sha: str

    @property
    def label(self) -> str:
        return f"{self.repository.owner.login}:{self.name}"


@dataclass(eq=False)
class ReviewRecord(Record):
    user: User
    state: str
    body: str
    commit: str


@dataclass(eq=False)
class ReviewCommentRecord(Record):
    review: ReviewRecord
    body: str
    place: Json
    in_reply_to: int | None = None
    resolved: bool = False  # of the thread that it opens


@dataclass(eq=False)
class Pull(Record):
    """What a pull request has beyond its issue."""

    issue: Issue
    head: PullBranch
    base: PullBranch
    draft: bool
    mergeability_known: bool = False
    merged_by: User | None = None
    merge_commit: str | None = None
    reviews: list[ReviewRecord] = field(default_factory=list)
    review_comments: list[ReviewCommentRecord] = field(default_factory=list)

    @property
    def api_url(self) -> str:
        return f"{self.base.repository.api_url}/pulls/{self.issue.number}"

    @property
    def git(self) -> BareRepository:
        return self.base.repository.git

    @property
    def span(self) -> tuple[str, str]:
        """The two commits between which its diff is taken."""
        return self.git.merge_base(self.base.sha, self.head.sha) or self.base.sha, self.head.sha


@dataclass(eq=False)
class CheckRunRecord(Record):
    repository: "RepositoryRecord"
    head_sha: str
    fields: Json
    output: Json = field(default_factory=dict)
    annotations: list[Json] = field(default_factory=list)
    actions: list[Json] = field(default_factory=list)
    log: Path | None = None  # only a job of GitHub Actions has one

    @property
    def suite_id(self) -> int:
        """A commit has one suite for the App, and one for Actions, whose workflow run has the same id."""
        return int(self.head_sha[:10], 16) + bool(self.log)


@dataclass(eq=False)
class CommitStatus(Record):
    sha: str
    fields: Json


@dataclass(eq=False)
class RepositoryRecord(Record):
    owner: User
    name: str
    git: BareRepository
    default_branch: str
    private: bool
    parent: "RepositoryRecord | None" = None
    installed: bool = True
    issues: dict[int, Issue] = field(default_factory=dict)
    transferred: dict[int, Issue] = field(default_factory=dict)  # by the number that each had here
    labels: list[LabelRecord] = field(default_factory=list)
    check_runs: dict[int, CheckRunRecord] = field(default_factory=dict)
    statuses: list[CommitStatus] = field(default_factory=list)

    @property
    def full_name(self) -> str:
        return f"{self.owner.login}/{self.name}"

    @property
    def api_url(self) -> str:
        return f"{self.owner.origin.api_url}/repos/{self.full_name}"

    @property
    def html_url(self) -> str:
        return f"{self.owner.origin.url}/{self.full_name}"

    @property
    def has_app(self) -> bool:
        """Whether the App is installed here. It never is on a fork."""
        return self.installed and self.parent is None

    @property
    def next_number(self) -> int:
        return len(self.issues) + len(self.transferred) + 1

    @property
    def pulls(self) -> list[Pull]:
        return [issue.pull for issue in self.issues.values() if issue.pull]

    def label(self, name: str) -> LabelRecord | None:
        return next((label for label in self.labels if label.name.casefold() == name.casefold()), None)

    def role_of(self, user: User) -> Role:
        if user is self.owner:
            return "admin"
        return "read" if self.parent else user.role

    def grants(self, user: User, role: Role) -> bool:
        ranks = get_args(Role)
        return ranks.index(self.role_of(user)) >= ranks.index(role)
