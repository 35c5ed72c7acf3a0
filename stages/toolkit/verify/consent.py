"""Applies consent: a person can allow changed expectations by test, file or glob, or all at once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from stages.toolkit.verify.result import Problem
from stages.toolkit.verify.test_names import names_test, tidy_id


@dataclass(frozen=True)
class Consent:
    allowed: Sequence[str] = ()
    to_everything: bool = False

    def apply(self, problems: Iterable[Problem]) -> list[Problem]:
        """The problems, with those that have consent no longer blocking."""
        return [p.model_copy(update={"blocking": False}) if self._covers(p) else p for p in problems]

    def covers_test(self, test: str) -> bool:
        return self._covers(Problem(message="", test=test, needs_consent=True))

    def _covers(self, problem: Problem) -> bool:
        if not problem.needs_consent:
            return False
        return self.to_everything or any(_names(tidy_id(what), problem) for what in self.allowed if what.strip())


def _names(what: str, problem: Problem) -> bool:
    """Whether `what` means the problem's test, or a file, folder or glob that holds it."""
    if problem.test and (names_test(what, problem.test) or fnmatchcase(problem.test, what)):
        return True
    paths = filter(None, (problem.path, (problem.test or "").partition("::")[0]))
    globs = (what, what.replace("**/", ""), f"{what.rstrip('/')}/*", f"*/{what}")
    return what == problem.subject or any(path == what or fnmatchcase(path, glob) for path in paths for glob in globs)
