"""Lists each changed test once, though two checks may find it: one by reading it, and one by running it."""

from collections.abc import Iterable

from stages.toolkit.verify.result import Problem
from stages.toolkit.verify.test_names import names_test


def merge_duplicates(read: Iterable[Problem], run: Iterable[Problem]) -> tuple[list[Problem], list[Problem]]:
    """Fold what the runs say of a test into the finding that shows its edit, and return both lists.

    Only findings that need consent are folded. Consent to the test covers both, so none is lost.
    """
    merged, remaining = list(read), []
    for problem in run:
        position = next((at for at, other in enumerate(merged) if _is_same_test(other, problem)), None)
        if position is None:
            remaining.append(problem)
        elif problem.message not in merged[position].message:
            message = f"{merged[position].message}; {problem.message}"
            merged[position] = merged[position].model_copy(update={"message": message})
    return merged, remaining


def _is_same_test(read: Problem, run: Problem) -> bool:
    both_need_consent = read.needs_consent and run.needs_consent
    return both_need_consent and bool(read.test and run.test and names_test(read.test, run.test))
