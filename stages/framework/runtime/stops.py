"""The exceptions that stop a step's work, and functions that build them."""

from collections.abc import Iterable, Sequence

from stages.framework.engine.checkpoint import WaitFor
from stages.framework.engine.outcome import Handoff
from stages.toolkit.agents.interface import BudgetReached
from stages.toolkit.base.untrusted import fenced
from stages.toolkit.verify.result import FloorResult, Problem, Verdict

MAX_PROBLEMS = 30


class Refused(Exception):
    """An agent's work is not acceptable.

    The agent tries again with this reason, from the tree that it left or else from `restart_from`.
    """

    def __init__(self, reason: str, restart_from: str | None = None) -> None:
        super().__init__(reason)
        self.restart_from = restart_from


class NeedsPerson(Exception):
    """The step cannot go on until a person acts."""

    def __init__(self, handoff: Handoff) -> None:
        super().__init__(handoff.message)
        self.handoff = handoff


def blocked(message: str, detail: str = "") -> NeedsPerson:
    """Return the exception that blocks the run until `/resume`. `detail` is shown as a code block."""
    return NeedsPerson(Handoff(WaitFor.BLOCKED, f"{message}\n\n{fenced(detail)}" if detail else message))


def past_budget(budget_usd: float) -> BudgetReached:
    return BudgetReached(f"The next request could take this run past its budget of ${budget_usd:.2f}.")


def consent_needed(reason: str, problems: Sequence[Problem], diff: str) -> NeedsPerson:
    """Return the exception that asks a person to consent to a change of existing tests or rules."""
    message = f"{reason}\n\n{fenced(listed(problems))}\n\n{fenced(diff, 'diff')}"
    return NeedsPerson(Handoff(WaitFor.CONSENT, message, sorted({problem.subject for problem in problems})))


def listed(problems: Sequence[Problem]) -> str:
    """Format problems as a list, cut at `MAX_PROBLEMS`."""
    lines = [f"- {problem}" for problem in problems[:MAX_PROBLEMS]]
    if len(problems) > MAX_PROBLEMS:
        lines.append(f"- and {len(problems) - MAX_PROBLEMS} more")
    return "\n".join(lines)


def enforce(results: Iterable[FloorResult], restart_from: str | None = None) -> None:
    """Raise `Refused` if a floor refused. Otherwise block the run if a floor could not decide."""
    results = list(results)
    if refusals := [result for result in results if result.verdict is Verdict.REFUSE]:
        reasons = [f"The {result.floor} floor refused:\n{listed(result.blockers)}" for result in refusals]
        raise Refused("\n\n".join(reasons), restart_from)
    for result in results:
        if result.verdict is Verdict.ESCALATE:
            raise blocked(f"The {result.floor} floor cannot tell whether the work is right.", listed(result.problems))
