"""The report on a change: the result of each check, the proofs, and which tests passed."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import BaseModel, computed_field

from stages.toolkit.project.results import SuiteResult
from stages.toolkit.verify.result import FloorResult, Problem, Verdict
from stages.toolkit.verify.test_names import names_test, without_row

# How a test failed on code that lacks the change.
RedKind = Literal["assertion", "missing name", "limit"]


class ProvingTest(BaseModel, frozen=True):
    """A test that failed on the base and passes now."""

    test: str
    kind: RedKind
    message: str


class SuiteSummary(BaseModel, frozen=True):
    """Which tests passed, by file. A parametrised test whose rows all passed is listed once, without its rows."""

    passing: dict[str, list[str]] = {}
    not_passing: list[str] = []
    counts: dict[str, int] = {}
    seconds: float = 0

    @classmethod
    def of(cls, suite: SuiteResult) -> Self:
        passing: dict[str, dict[str, None]] = {}
        counts: dict[str, int] = {}
        for test in suite.tests:
            counts[test.status] = counts.get(test.status, 0) + 1
            if test.status == "passed":
                path, separator, name = without_row(test.id).partition("::")
                passing.setdefault(path + separator, {})[name] = None
        others = sorted({test.id for test in suite.tests if test.status != "passed"})
        by_file = {path: list(names) for path, names in passing.items()}
        return cls(passing=by_file, not_passing=others, counts=counts, seconds=suite.seconds)

    def passed(self, test: str) -> bool:
        ids = (path + name for path, names in self.passing.items() for name in names)
        return _any_named(without_row(test), ids) and not _any_named(test, self.not_passing)


def _any_named(typed: str, ids: Iterable[str]) -> bool:
    """Whether a name, as a person or an agent typed it, means any of these tests."""
    return any(names_test(typed, test_id) for test_id in ids)


class VerifyReport(BaseModel, frozen=True):
    """What `verify` returns. It is stored with a run, and printed by `arcus verify --json`."""

    results: list[FloorResult]
    proofs: list[ProvingTest] = []
    suite: SuiteSummary | None = None
    notes_for_reviewers: str = ""
    tests_cannot_run: bool = False  # on the base, so that it is no fault of the change

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Verdict:
        """The worst verdict of any check. A refusal is certain, so it outranks "cannot tell".

        Where the tests cannot run, edits to them cannot be judged either, so `bar` does not count.
        """
        counted = [result for result in self.results if not (self.tests_cannot_run and result.floor == "bar")]
        verdicts = {result.verdict for result in counted}
        return next((worst for worst in (Verdict.REFUSE, Verdict.ESCALATE) if worst in verdicts), Verdict.PASS)

    @property
    def changed_expectations(self) -> list[Problem]:
        """The findings that need consent and have it, or that were only advised on."""
        return [p for result in self.results for p in result.problems if p.needs_consent and not p.blocking]

    @property
    def not_run(self) -> list[str]:
        """The kinds of check with a command that could not run."""
        return [result.floor for result in self.results if result.verdict is Verdict.NOT_RUN]

    def passed(self, test: str) -> bool:
        return self.suite is not None and self.suite.passed(test)
