"""The checks of a test-first task: red, frozen and green.

The task's tests must fail before the code is written (red), stay untouched while it is (frozen), and then pass (green).
"""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from stages.toolkit.base.excerpts import cut_middle
from stages.toolkit.project.project import Project, SetupFailed
from stages.toolkit.project.results import RED, SuiteResult, TestResult
from stages.toolkit.syntax.definitions import Definition
from stages.toolkit.verify.change import Change, ChangedFile, FileVersion
from stages.toolkit.verify.comparison import Comparison
from stages.toolkit.verify.consent import Consent
from stages.toolkit.verify.failure_kinds import LIMITS, is_its_own_error, kind_of, load_error_of
from stages.toolkit.verify.mixed_trees import only_declares_tests
from stages.toolkit.verify.nearby_tests import nearby_tests
from stages.toolkit.verify.read_change import read_change
from stages.toolkit.verify.report import RedKind
from stages.toolkit.verify.result import FloorResult, Problem
from stages.toolkit.verify.suite import selection
from stages.toolkit.verify.syntax.source import id_of, syntax_of
from stages.toolkit.verify.test_names import names_test, tidy_id, without_row
from stages.toolkit.verify.weakening.check import WeakeningCheck
from stages.toolkit.verify.weakening.data_files import doctests_in


class ClaimedTest(BaseModel, frozen=True):
    """A test that the tester names. It either shows new behaviour, or guards what already works."""

    test: str
    new_behaviour: bool


class RedFailure(BaseModel, frozen=True):
    kind: RedKind
    message: str


class Red(BaseModel, frozen=True):
    """The result of the red check, and how each test of new behaviour failed."""

    result: FloorResult
    failures: dict[str, RedFailure] = {}


async def see_red(project: Project, parent: str, with_tests: str, claims: Sequence[ClaimedTest]) -> Red:
    """Check that only tests were written, that those of new behaviour fail, and that the others pass."""
    change = await read_change(project, parent, with_tests)
    problems = list(_changes_outside_tests(change))
    if not claims:
        problems.append(Problem(message="No test was named. Name each one."))
    if problems:
        return Red(result=FloorResult.of("red", problems))
    written = [found for version in change.new for found in version.definitions if found.role == "test"]
    try:
        run = await project.test(with_tests, only=_files_to_run(change, written, claims))
        if run.fault and run.fault not in LIMITS:
            return Red(result=FloorResult.escalate("red", run.fault_message))
        seen = await asyncio.gather(*(_ClaimCheck(project, with_tests, claim, written).judge(run) for claim in claims))
    except SetupFailed as failure:
        return Red(result=FloorResult.escalate("red", str(failure)))
    failures = {claim.test: red for claim, red in zip(claims, seen, strict=True) if isinstance(red, RedFailure)}
    problems = [problem for problem in seen if isinstance(problem, Problem)]
    return Red(result=FloorResult.of("red", problems, f"{len(failures)} failed as they should"), failures=failures)


def _changes_outside_tests(change: Change) -> Iterator[Problem]:
    for file in change.files:
        if not _keeps_the_product(file):
            path = next(version.path for version in (file.new, file.old) if version and not version.test_side)
            yield Problem(message="only tests may change in this step. Undo the change to this file.", path=path)


def _keeps_the_product(file: ChangedFile) -> bool:
    """Whether a file is a test file, or changed only in the tests that stand inside it."""
    if all(version.test_side for version in (file.old, file.new) if version):
        return True
    if file.old and file.new and only_declares_tests(file.old, file.new):
        return True
    if not (file.old and file.new and file.old.source and file.new.source) or file.old.path != file.new.path:
        return False
    return _tests_inside(file.old) != _tests_inside(file.new) and file.old.source.product() == file.new.source.product()


def _files_to_run(change: Change, written: list[Definition], claims: Sequence[ClaimedTest]) -> list[str]:
    """The files that hold the claimed tests. If one cannot be found, an empty list, which means the whole suite."""
    paths, known = set(), set(change.head_paths)
    for claim in claims:
        found = {test.path for test in written if names_test(without_row(claim.test), id_of(test))}
        if not (found := found or {tidy_id(claim.test).partition("::")[0]} & known):
            return []
        paths |= found
    return sorted(paths)


@dataclass(frozen=True)
class _ClaimCheck:
    """Checks one claimed test against the code before the change."""

    project: Project
    tree: str
    claim: ClaimedTest
    written: list[Definition]

    @property
    def _definition(self) -> Definition | None:
        name = without_row(tidy_id(self.claim.test))
        return next((t for t in self.written if names_test(name, id_of(t)) or names_test(id_of(t), name)), None)

    async def judge(self, run: SuiteResult) -> RedFailure | Problem | None:
        """How the test failed, a problem with it, or None for a regression case that passes as it should."""
        if run.fault:  # Some test hit a limit. Alone, this one shows whether it did.
            name = id_of(self._definition) if self._definition else tidy_id(self.claim.test)
            run = await self.project.test(self.tree, only=[name])
        if run.fault in LIMITS:
            return self._red("limit", run.fault_message)
        rows = _rows(self.claim.test, run)
        if not rows:
            return self._unreported(run)
        if all(row.status == "skipped" for row in rows):
            return self._refusal("it was skipped, so it shows nothing. Make it run.")
        if not any(row.status in RED for row in rows):
            passes = "it passes before the change is made. Make it assert the behaviour that does not exist yet."
            return self._refusal(passes) if self.claim.new_behaviour else None
        return await self._confirmed(rows)

    async def _confirmed(self, rows: list[TestResult]) -> RedFailure | Problem | None:
        """Run a failing test again alone, to rule out chance and other tests."""
        again = _rows(self.claim.test, await self.project.test(self.tree, only=selection(rows), fresh=True))
        failure = next((row for row in again or rows if row.status in RED), None)
        if failure is None:
            flaky = "it failed once, and passed when run again alone. Make it independent of chance and of other tests."
            return self._refusal(flaky) if self.claim.new_behaviour else None
        if is_its_own_error(failure, self._definition):
            return self._refusal(f"it fails by an error of its own. Mend it:\n{cut_middle(failure.message)}")
        return self._red(kind_of(failure), failure.message)

    def _unreported(self, run: SuiteResult) -> RedFailure | Problem | None:
        """Judge a test that the runner did not report. Its file may import something that does not exist yet."""
        test = self._definition
        path = test.path if test else tidy_id(self.claim.test).partition("::")[0]
        error = load_error_of(path, run)
        if error and error.kind == "other":
            return self._refusal(f"{error.path} does not load, by an error of its own:\n{cut_middle(error.message)}")
        if error and (test or not syntax_of(path)):
            if test and test.with_effect("skip"):
                return self._refusal("it is marked as skipped, so it shows nothing. Make it run.")
            if self.claim.new_behaviour:
                return RedFailure(kind="missing name", message=cut_middle(error.message))
            return None
        ids = list(dict.fromkeys([*map(id_of, self.written), *(without_row(result.id) for result in run.tests)]))
        return self._refusal(f"the runner reported no such test. The tests found are: {', '.join(ids[:30]) or 'none'}.")

    def _red(self, kind: RedKind, message: str) -> RedFailure | Problem:
        if self.claim.new_behaviour:
            return RedFailure(kind=kind, message=cut_middle(message))
        return self._refusal(
            f"it is a regression case, so it must pass before the change, and fails:\n{cut_middle(message)}"
        )

    def _refusal(self, message: str) -> Problem:
        return Problem(message=message, test=self.claim.test)


def _rows(test: str, run: SuiteResult) -> list[TestResult]:
    """The results that a typed name means: one for each row of a parametrised test."""
    return [result for result in run.tests if names_test(test, result.id)]


async def check_frozen(
    project: Project, parent: str, with_tests: str, built: str, allow: Sequence[str] = ()
) -> FloorResult:
    """Check that the builder left the task's tests alone. `allow` can only consent to a change in how tests run."""
    written = await read_change(project, parent, with_tests)
    building = await read_change(project, with_tests, built)
    frozen = {version.path for version in (*written.old, *written.new)}
    problems = [
        Problem(
            message="these tests are frozen, and were changed. Restore them, and change the code.", path=version.path
        )
        for file in building.files
        if (version := file.old or file.new) and version.path in frozen and not _keeps_the_tests(file)
    ]
    weakening = await WeakeningCheck.of(project.repository, building, Comparison(building))
    return FloorResult.of("frozen", [*problems, *Consent(allow).apply(weakening.runner_changes())])


def _keeps_the_tests(file: ChangedFile) -> bool:
    if not file.old or not file.new or file.old.test_side or file.old.path != file.new.path:
        return False
    return _tests_inside(file.old) == _tests_inside(file.new)


def _tests_inside(version: FileVersion) -> list[object]:
    return [*((found.scope, found.name, found.whole) for found in version.definitions), *doctests_in(version)]


async def see_green(
    project: Project, built: str, tests: Sequence[str], *, near: Sequence[str] | None = None
) -> FloorResult:
    """Check that each of the task's tests ran and passed."""
    try:
        run = await project.test(built, only=await nearby_tests(project, built, near))
        if not run.fault and not all(_rows(test, run) for test in tests) and not run.load_errors:
            run = await project.test(built)
    except SetupFailed as failure:
        return FloorResult.escalate("green", str(failure))
    if run.fault in LIMITS:  # The suite ended before this change, so the builder has work to do.
        return FloorResult.of("green", [Problem(message=run.fault_message)])
    if run.fault:
        return FloorResult.escalate("green", run.fault_message)
    problems = [Problem(message=reason, test=test) for test in tests if (reason := _why_not_green(test, run))]
    return FloorResult.of("green", problems, f"{len(tests) - len(problems)} of {len(tests)} pass")


def _why_not_green(test: str, run: SuiteResult) -> str | None:
    rows = _rows(test, run)
    if failure := next((row for row in rows if row.status in RED), None):
        return f"it still fails:\n{cut_middle(failure.message)}"
    if rows:
        return None if all(row.status == "passed" for row in rows) else "it was skipped, and must run and pass."
    if error := load_error_of(tidy_id(test).partition("::")[0], run) or next(iter(run.load_errors), None):
        return f"it did not run, because {error.path} does not load:\n{cut_middle(error.message)}"
    return "the runner did not report it, and it must run and pass."
