"""Give the North Star to critics and reviewers, and check that their concerns cite its questions."""

from collections.abc import Sequence
from typing import TypeVar

from stages.framework.artifacts.north_star import NORTH_STAR, Concern
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import Refused

C = TypeVar("C", bound=Concern)


def north_star_inputs(context: StepContext) -> dict[str, object]:
    return {"north_star": context.artifacts.text(NORTH_STAR), "star_questions": context.artifacts.star_questions}


def check_cited_questions(context: StepContext, concerns: Sequence[C]) -> Sequence[C]:
    """Return the concerns. Raises `Refused` if one cites a question that the North Star lacks."""
    written = context.artifacts.star_questions
    if unknown := {concern.question for concern in concerns} - written.keys():
        raise Refused(f"The North Star has no question {min(unknown)}. It has {', '.join(map(str, written))}.")
    return concerns
