"""The router's input, `EventContext`, and its output, a list of `Decision`s."""

from collections.abc import Sequence
from dataclasses import dataclass

from handlers import replies
from handlers.commands.types import Command
from handlers.events import Commented, Event
from stages.framework.artifacts.access import Artifacts
from stages.framework.engine.checkpoint import Checkpoint, State
from stages.framework.engine.manifest import Manifest
from stages.framework.engine.params import CommandParams
from stages.framework.engine.signals import Act, Interrupt, PersonSignal
from stages.toolkit.config.schema import RepoConfig


@dataclass(frozen=True)
class ThreadState:
    """An issue or pull request as GitHub has it now. An event is only a hint that it changed."""

    open: bool
    labels: frozenset[str]


@dataclass(frozen=True)
class EventContext:
    """An event, and all that must be known to decide on it."""

    event: Event
    sender_may_write: bool
    thread: ThreadState  # where the event happened
    issue: ThreadState | None  # on the pull request of a run that has ended: that run's issue
    run: Checkpoint | None  # the thread's own, or the one that its pull request belongs to
    run_is_merged: bool
    artifacts: Artifacts  # the run's
    config: RepoConfig
    manifest: Manifest
    budget_cap_usd: float  # the most that the operator allows a run
    campaign_branch_deleted: bool = False  # and that, not a person, closed the run's pull request

    @property
    def live_run(self) -> Checkpoint | None:
        """The run, unless it has ended."""
        return self.run if self.run and not self.run.ended else None

    def act(self, part: int = 0) -> Act:
        """Who did what, when and where, for a signal. `part` tells apart the commands of one comment."""
        event = self.event
        comment_id = event.comment_id if isinstance(event, Commented) else None
        link = f"{event.repository.html_url}/issues/{event.number}"
        if comment_id:
            link += f"#issuecomment-{comment_id}"
        return Act(f"{event.id}/{part}", event.sender.login, event.at, link, comment_id, event.on_pull_request)


@dataclass(frozen=True)
class Send:
    """Send a signal to the run."""

    signal: PersonSignal
    command: Command | None = None  # the one that asked for it, whose comment gets a 👍 if it is applied
    quiet: bool = False  # nobody asked for it outright, so a rejection needs no reply
    note: str = ""  # the reply if it is applied


@dataclass(frozen=True)
class Reply:
    """Reply with a comment."""

    text: str
    once: str | None = None  # said at most once in the thread under this name
    to_stranger: bool = False  # the sender has no write permission


@dataclass(frozen=True)
class ShowStatus:
    """Reply with the run's status."""


Decision = Send | Reply | ShowStatus


@dataclass(frozen=True)
class CommandContext:
    """What a command's handler is given, besides the command."""

    context: EventContext
    act: Act  # this command's own
    commands: Sequence[Command]  # all that the comment holds

    def comment_has(self, *kinds: type[Command]) -> bool:
        return any(isinstance(command, kinds) for command in self.commands)

    def params(self, text: str) -> CommandParams:
        """The parameters of a step that acts on the person's text."""
        return CommandParams(by=self.act.by, text=text, thread=self.context.event.number)

    def interrupt(self, signal: Interrupt) -> Send:
        """Add a step to the run, and say so if it must wait for `/resume`."""
        run = self.context.run
        is_paused = run is not None and run.state is State.PAUSED
        must_wait = is_paused and not self.context.manifest.stage[signal.stage].aside
        return Send(signal, note=replies.QUEUED if must_wait else "")
