"""Counts a model's invalid answers, and ends the call after too many in a row."""

from typing import Any

from pydantic import ValidationError

from stages.toolkit.agents.interface import MalformedAnswer
from stages.toolkit.agents.sender import RequestSender

TIMES_ASKED_AGAIN = 2
ERRORS_SHOWN = 10
CUT_OFF = "The reply was cut off at the output limit, so none of it was used. Send less at a time."


class InvalidAnswers:
    def __init__(self, sender: RequestSender[Any]) -> None:
        self._sender = sender
        self._in_a_row = 0

    def count(self, fault: str) -> None:
        self._in_a_row += 1
        if self._in_a_row > TIMES_ASKED_AGAIN:
            raise MalformedAnswer(
                f"{self._sender.connection.model} gave no valid answer in {self._in_a_row} tries. Try again, or set "
                f"ARCUS_MODEL to a stronger model. It was last told: {self._sender.redact(fault)}"
            ) from None

    def reset(self) -> None:
        self._in_a_row = 0


def explain(error: ValidationError) -> str:
    """Word a validation error for the model."""
    faults = [f"- {'.'.join(map(str, fault['loc'])) or 'arguments'}: {fault['msg']}" for fault in error.errors()]
    return "\n".join(["Invalid arguments. Correct them and call again.", *faults[:ERRORS_SHOWN]])
