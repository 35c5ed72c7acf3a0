"""What a person is told about each of the router's decisions."""

from dataclasses import dataclass

import pytest

from bot.services.decisions import CannotSend, CommandAccepted, apply_decisions
from handlers import replies
from handlers.context import Reply, Send, ShowStatus
from stages.framework.engine.signals import Act, Rejected, Resume, Why

RESUME = Resume(Act.by_nobody("resume"))
COMMAND = object()


@dataclass
class Host:
    error: Exception | None

    async def send(self, signal):
        if self.error:
            raise self.error

    async def run_for(self, signal):
        return None

    async def status(self):
        return "The status."


@pytest.mark.parametrize(
    ("decision", "error", "responses"),
    [
        (Reply("Hello.", once="greeting"), None, [Reply("Hello.", once="greeting")]),
        (ShowStatus(), None, [Reply("The status.")]),
        (Send(RESUME), None, []),
        (Send(RESUME, COMMAND, note="Queued."), None, [Reply("Queued."), CommandAccepted()]),
        (Send(RESUME, COMMAND), Rejected(Why.REPEATED), [CommandAccepted()]),
        (Send(RESUME, COMMAND), Rejected(Why.NO_RUN), [Reply(replies.rejected(Why.NO_RUN, None))]),
        (Send(RESUME, quiet=True), Rejected(Why.NO_RUN), []),
        (Send(RESUME, COMMAND), CannotSend("Not here."), [Reply("Not here.")]),
        (Send(RESUME, quiet=True), CannotSend("Not here."), []),
    ],
)
async def test_the_responses_to_a_decision(decision, error, responses):
    assert [response async for response in apply_decisions([decision], Host(error))] == responses
