"""Handles what a person types at a local run. It goes through the same parser and router as a comment on GitHub."""

import re
from dataclasses import dataclass

from bot.local.driver import RunDriver
from bot.messages.status import status_text
from bot.services.decisions import CannotSend, apply_decisions
from handlers import replies
from handlers.commands.table import COMMANDS
from handlers.context import EventContext, Reply, ThreadState
from handlers.events import Actor, Commented, RepositoryInfo
from handlers.router import route
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.signals import Act, PersonSignal, Start
from stages.toolkit.config.schema import RepoConfig

NO_START = "`/start` and `/context` work only on GitHub. Here, `arcus run --restart` begins anew."
_NO_REPOSITORY = RepositoryInfo(id=0, full_name="", default_branch="", clone_url="", html_url="")
_FREE_TEXT_COMMANDS = {command.name for command in COMMANDS if command.free_text}


@dataclass(frozen=True)
class _TerminalContext(EventContext):
    def act(self, part: int = 0) -> Act:
        """The act, without the link that a comment on GitHub would have."""
        return Act(f"{self.event.id}/{part}", self.event.sender.login, self.event.at)


def as_comment(typed: str) -> str | None:
    """The typed text as a comment, or None if it is no command.

    The slash is optional only where a sentence cannot be mistaken for a command, as "cancel old orders too" could.
    """
    text = re.sub(r"(?i)^[/\uff0f]?arcus\s+[/\uff0f]?", "/", typed.strip())
    words = text.lower().split()
    if words and (text[0] in "/\uff0f" or len(words) == 1 or words[0] in _FREE_TEXT_COMMANDS):
        return f"/arcus {text}"  # no other bot listens here, so an unknown word gets help
    return None


async def handle_reply(driver: RunDriver, typed: str) -> list[str]:
    """Act on what the person typed, and return what there is to say to them."""
    comment = as_comment(typed)
    decisions = route(_event_context(driver, comment)) if comment else []
    if not decisions:
        hint = replies.hint(driver.run)
        return [hint] if hint else []
    responses = apply_decisions(decisions, _TerminalHost(driver))
    return [response.text async for response in responses if isinstance(response, Reply)]


def _event_context(driver: RunDriver, body: str) -> EventContext:
    act, run = driver.act(), driver.run
    event = Commented(
        id=act.id,
        installation_id=0,
        repository=_NO_REPOSITORY,
        sender=Actor(login=act.by.removesuffix("[bot]")),
        number=run.number,
        on_pull_request=False,
        at=act.at,
        comment_id=0,
        body=body,
    )
    return _TerminalContext(
        event=event,
        sender_may_write=True,
        thread=ThreadState(open=True, labels=frozenset()),
        issue=None,
        run=run,
        run_is_merged=False,
        artifacts=driver.store.artifacts(),
        config=RepoConfig(),
        manifest=driver.machine.manifest,
        budget_cap_usd=driver.machine.settings.run_budget_cap_usd,
    )


@dataclass(frozen=True)
class _TerminalHost:
    """The `DecisionHost` of a local run."""

    driver: RunDriver

    async def send(self, signal: PersonSignal) -> None:
        if isinstance(signal, Start):
            raise CannotSend(NO_START)
        self.driver.signal(signal)

    async def run_for(self, signal: PersonSignal) -> Checkpoint:
        return self.driver.run

    async def status(self) -> str:
        return status_text(self.driver.view())
