"""Applies the router's decisions, for the service and for a local run, and says what the person is to be told."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Protocol

from handlers import replies
from handlers.context import Decision, Reply, Send, ShowStatus
from stages.framework.engine.checkpoint import Checkpoint
from stages.framework.engine.signals import PersonSignal, Rejected, Why


class CannotSend(Exception):
    """A signal was stopped before it reached the run. The text is the reply."""


class DecisionHost(Protocol):
    """What differs between the service and a local run when decisions are applied."""

    async def send(self, signal: PersonSignal) -> None:
        """Send the signal to the run. Raises `Rejected` or `CannotSend`."""

    async def run_for(self, signal: PersonSignal) -> Checkpoint | None:
        """The run that the signal is for, as it is now."""

    async def status(self) -> str:
        """The run's status. Empty if there is no run."""


@dataclass(frozen=True)
class CommandAccepted:
    """A command took effect. On GitHub, its comment gets a 👍."""


async def apply_decisions(decisions: list[Decision], host: DecisionHost) -> AsyncIterator[Reply | CommandAccepted]:
    """Apply each decision in turn, and yield the responses to it before going on to the next."""
    for decision in decisions:
        match decision:
            case Reply():
                yield decision
            case ShowStatus():
                if status := await host.status():
                    yield Reply(status)
            case Send():
                took_effect, text = await _send(decision, host)
                if text:
                    yield Reply(text)
                if took_effect and decision.command:
                    yield CommandAccepted()


async def _send(send: Send, host: DecisionHost) -> tuple[bool, str]:
    """Whether the signal took effect, and the reply, which may be empty."""
    try:
        await host.send(send.signal)
    except CannotSend as refusal:
        return False, "" if send.quiet else str(refusal)
    except Rejected as rejection:
        if rejection.why is Why.REPEATED:  # it took effect when its event first arrived
            return True, send.note
        if send.quiet:
            return False, ""
        return False, replies.rejected(rejection.why, await host.run_for(send.signal))
    return True, send.note
