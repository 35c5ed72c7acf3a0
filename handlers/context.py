"""What the router is told, and what it answers."""

from dataclasses import dataclass

from handlers.commands.parser import Command
from handlers.events import Commented, Event
from stages.framework.artifacts.access import Artifacts
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.manifest import Manifest
from stages.framework.engine.signals import Act, PersonSignal
from stages.toolkit.config.schema import RepoConfig


@dataclass(frozen=True)
class Thread:
    """The issue or pull request as it is now. An event is only a hint that it changed."""

    open: bool
    labels: frozenset[str]


@dataclass(frozen=True)
class EventContext:
    event: Event
    sender_may_write: bool
    thread: Thread
    issue: Thread | None  # on the pull request of a run that has ended: that run's issue
    run: Checkpoint | None  # the thread's own, or the one that its pull request belongs to
    run_is_merged: bool
    artifacts: Artifacts
    config: RepoConfig
    manifest: Manifest
    budget_cap_usd: float
    campaign_branch_deleted: bool = False  # and that, not a person, closed the run's pull request

    @property
    def live_run(self) -> Checkpoint | None:
        return self.run if self.run and not self.run.ended else None

    def act(self, part: int = 0) -> Act:
        """`part` tells apart the commands of one comment."""
        event = self.event
        comment_id = event.comment_id if isinstance(event, Commented) else None
        link = f"{event.repository.html_url}/issues/{event.number}" + (
            f"#issuecomment-{comment_id}" if comment_id else ""
        )
        return Act(f"{event.id}/{part}", event.sender.login, event.at, link, comment_id, event.on_pull_request)


@dataclass(frozen=True)
class Send:
    signal: PersonSignal
    command: Command | None = None
    quiet: bool = False  # nobody asked for it in so many words, so a rejection needs no reply
    note: str = ""  # said if it is applied


@dataclass(frozen=True)
class Reply:
    text: str
    once: str | None = None  # said at most once in the thread under this name
    to_stranger: bool = False


@dataclass(frozen=True)
class ShowStatus:
    pass


Decision = Send | Reply | ShowStatus
