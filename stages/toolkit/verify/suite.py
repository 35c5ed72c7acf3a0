"""The tests check: finds what the change made worse, by running its own tests and the base's."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from stages.toolkit.base.excerpts import cut_middle
from stages.toolkit.project.diagnosis import CannotTest, diagnose_load_errors, diagnose_run, explain
from stages.toolkit.project.project import Project
from stages.toolkit.project.results import EXIT_STATUS, RED, LoadError, SuiteResult, TestResult
from stages.toolkit.syntax.definitions import Definition
from stages.toolkit.verify.change import Change
from stages.toolkit.verify.comparison import Comparison
from stages.toolkit.verify.mixed_trees import base_tests_on_new_code
from stages.toolkit.verify.result import FloorResult, Problem, Verdict
from stages.toolkit.verify.syntax.source import id_of
from stages.toolkit.verify.test_names import DefinitionFinder, without_row
from stages.toolkit.verify.unloaded import concerning

MAX_RERUN_BY_NAME = 200


def failures(suite: SuiteResult) -> dict[str, TestResult]:
    """The tests that failed or errored, by id."""
    return {test.id: test for test in suite.tests if test.status in RED}


def passes(suite: SuiteResult) -> set[str]:
    """The ids that passed every time that they were reported."""
    return {test.id for test in suite.tests if test.status == "passed"} - failures(suite).keys()


@dataclass(frozen=True)
class Suites:
    """Three runs, side by side: the base, the change, and the base's tests on the new code.

    Results are cached by tree, so a tree that two of them share runs once.
    """

    project: Project
    change: Change
    comparison: Comparison
    only: Sequence[str]
    crossed_tree: str  # The base's tests with the new code.
    base: SuiteResult
    head: SuiteResult
    crossed: SuiteResult  # The result of that tree.

    @classmethod
    async def run(
        cls, project: Project, change: Change, comparison: Comparison, only: Sequence[str], coverage: bool
    ) -> "Suites":
        tree = await base_tests_on_new_code(project, change)
        at_base = _at_base(only, change)

        async def base_tests_on(rev: str) -> SuiteResult:
            return await project.test(rev, only=at_base) if at_base or not only else SuiteResult()

        new = asyncio.ensure_future(project.test(change.head, only=only, coverage=coverage))
        is_head = tree == await project.repository.tree(change.head)
        try:
            base, head, crossed = await asyncio.gather(
                base_tests_on(change.base), new, new if is_head else base_tests_on(tree)
            )
        finally:
            new.cancel()
        return cls(project, change, comparison, only, tree, base, head, crossed)

    @cached_property
    def old_definitions(self) -> DefinitionFinder:
        """Finds the base's definition of a reported test."""
        return DefinitionFinder(self.comparison.old.tests)

    @cached_property
    def new_definitions(self) -> DefinitionFinder:
        """Finds the change's definition of a reported test."""
        return DefinitionFinder(self.comparison.new.tests)

    @cached_property
    def rows_run(self) -> Counter[Definition | None]:
        """How many cases of each test ran on the change."""
        return Counter(self.new_definitions.of(test) for test in self.head.tests if test.status != "skipped")

    async def judge(self) -> FloorResult:
        if self.head.fault == "not_configured":
            return FloorResult(floor="tests", verdict=Verdict.SKIPPED, summary="not configured")
        if cannot := await self.broken_before_the_change():
            return FloorResult.escalate("tests", explain(cannot))
        if self.head.fault:
            return FloorResult.escalate("tests", self.head.fault_message)
        old, new = [await self.project.filled(rev) for rev in (self.change.base, self.change.head)]
        missing_on_one_side = old.missing.keys() ^ new.missing.keys()
        if uneven := await self._fetched_for_one_side(old.missing | new.missing, missing_on_one_side):
            return FloorResult.escalate("tests", uneven)
        own, bases = await asyncio.gather(self._own_failures(), self._failures_of_base_tests())
        problems = [*own, *bases, *self._no_longer_run()]
        is_refused = any(problem.blocking and not problem.needs_consent for problem in problems)
        if not is_refused and (unloaded := await self._unloaded_on_both_sides()):
            paths = ", ".join(error.path for error in unloaded[:5])
            headline = f"Tests that may concern this change load neither with it nor on the base: {paths}."
            return FloorResult.escalate("tests", explain(diagnose_load_errors(self.project, unloaded), headline))
        if not is_refused and not passes(self.head):
            cause = "No test passed, so nothing was checked. Make the suite run, or set `[commands] test`."
            return FloorResult.escalate(
                "tests", "\n".join([cause, *self.project.missing_services, *new.notes(3), *map(str, problems[:3])])
            )
        notes = [Problem(message=note, blocking=False) for note in new.notes()]
        return FloorResult.of("tests", [*problems, *notes], self._summary())

    async def broken_before_the_change(self) -> CannotTest | None:
        """Why the tests give nothing to go by, if the base has the same trouble and so the change is not to blame."""
        if self.only or (passes(self.head) and not self.head.fault):
            return None
        if not (self.base.fault or self.base.tests or self.base.load_errors) and self.head.tests:
            return None  # The change brings the first tests.
        return await diagnose_run(self.project, self.base)

    async def _unloaded_on_both_sides(self) -> list[LoadError]:
        before = {self.change.moves.get(error.path, error.path) for error in self.base.load_errors}
        errors = [error for error in self.head.load_errors if error.path in before]
        return await concerning(self.project.repository, self.change, errors)

    async def _fetched_for_one_side(self, reasons: dict[str, str], uneven: set[str]) -> str | None:
        """Name a submodule or LFS file that only one side has. A failure for want of it would look like proof."""
        sides = [await self.project.repository.find(rev, uneven) for rev in (self.change.base, self.change.head)]
        path = min(sides[0].keys() & sides[1].keys(), default=None)
        return path and f"{path} was fetched for only one of the base and the change. {reasons[path]}"

    def _summary(self) -> str:
        counts: Counter[str] = Counter(test.status for test in self.head.tests)
        text = ", ".join(f"{counts[status]} {status}" for status in ("passed", *RED, "skipped") if counts[status])
        if self.only:
            text += f" in the {len(self.only)} nearest files"
        return f"{text}. The base's suite gave no result: {self.base.fault_message}" if self.base.fault else text

    async def _own_failures(self) -> list[Problem]:
        """The failures in the change's own suite. Those that the base has too, and flaky ones, do not block."""
        failed, known = failures(self.head), self._failing_before()
        blamed = [test for test in failed.values() if not known(test)]
        real = await self._fail_again(self.change.head, blamed, self.only)
        unloaded = {self.change.moves.get(error.path, error.path) for error in self.base.load_errors}
        problems = [
            Problem(
                message="this does not load" + (", nor does it on the base" if error.path in unloaded else ""),
                path=error.path,
                after=cut_middle(error.message),
                blocking=error.path not in unloaded,
            )
            for error in self.head.load_errors
        ]
        for test in failed.values():
            if test.id in real:
                message = "this test fails"
            elif known(test):
                message = "this test fails on the base too"
            else:
                message = "this test is flaky: it passed on a rerun"
            problem = self._problem(test, message, self.new_definitions)
            problems.append(problem.model_copy(update={"blocking": test.id in real}))
        return problems

    def _failing_before(self) -> Callable[[TestResult], bool]:
        """A function that says whether a test failed on the base too, under this name or an earlier one."""
        before = failures(self.base)
        moved = {
            (self.comparison.successors.get(old), _row(t))
            for t in before.values()
            if (old := self.old_definitions.of(t))
        }

        def failed_before(test: TestResult) -> bool:
            definition = self.new_definitions.of(test)
            return test.id in before or (definition is not None and (definition, _row(test)) in moved)

        return failed_before

    async def _failures_of_base_tests(self) -> list[Problem]:
        """The base's tests that passed there, and fail against the new code."""
        passed = passes(self.base)
        if self.crossed is self.head or not passed:
            return []
        if self.crossed.fault:
            path = next((version.path for version in (*self.change.old, *self.change.new) if version.test_side), None)
            message = "the base's own tests give no result against the new code"
            return [Problem(message=message, path=path, after=self.crossed.fault_message, needs_consent=True)]
        already = failures(self.head)
        failed = [test for test in failures(self.crossed).values() if test.id in passed and test.id not in already]
        real = await self._fail_again(self.crossed_tree, failed, _at_base(self.only, self.change))
        unloaded = {error.path for error in (*self.base.load_errors, *self.head.load_errors)}
        problems = [
            Problem(
                message="the base's version of this does not load with the new code",
                path=error.path,
                after=cut_middle(error.message),
            )
            for error in self.crossed.load_errors
            if error.path not in unloaded
        ]
        message = "the base's version of this test fails against the new code"
        problems += [self._problem(test, message, self.old_definitions) for test in failed if test.id in real]
        return [problem.model_copy(update={"needs_consent": True}) for problem in problems]

    async def _fail_again(self, tree: str, failed: list[TestResult], only: Sequence[str]) -> set[str]:
        """Rerun failed tests, and return the ids of those that are not flaky."""
        ids = {test.id for test in failed}
        if not ids:
            return ids
        alone = await self.project.test(tree, only=selection(failed), fresh=True)
        if not ids & passes(alone):
            return ids
        # Passing apart from the others may mean that one of them breaks it, which is a real failure.
        together = await self.project.test(tree, only=only, fresh=True)
        return ids - passes(together)

    def _no_longer_run(self) -> Iterator[Problem]:
        """The tests that ran on the base, and that the runner now skips or does not find."""
        before = [test for test in self.base.tests if test.status != "skipped" and not test.id.endswith(EXIT_STATUS)]
        ran_before, ran_now = {t.id for t in before}, {t.id for t in self.head.tests if t.status != "skipped"}
        skipped = {test.id for test in self.head.tests} - ran_now
        rows_before = Counter(map(self.old_definitions.of, before))
        arrived = Counter(
            (t.path, _is_a_whole_file(t)) for t in self.head.tests if t.id in ran_now and t.id not in ran_before
        )
        unloaded = tuple(error.path for error in self.head.load_errors)
        lost: dict[str, TestResult] = {}
        for test in before:
            if test.id in ran_now or (test.path or "").startswith(unloaded):
                continue
            if old := self.old_definitions.of(test):
                new = self.comparison.successors.get(old)
                accounted_for = (
                    new is None or self.rows_run[new] >= rows_before[old]
                )  # The weakening check reports a removal.
            else:  # Its rows were renumbered, or it is named at run time.
                place = (self.change.moves.get(test.path or "", test.path), _is_a_whole_file(test))
                arrived[place] -= 1
                accounted_for = arrived[place] >= 0
            if test.id in skipped or not accounted_for:
                lost.setdefault(id_of(old) if old else without_row(test.id), test)
        for name, test in lost.items():
            message = "this test ran on the base, and " + ("is now skipped" if test.id in skipped else "no longer runs")
            yield Problem(message=message, path=test.path, test=name, needs_consent=True)

    def _problem(self, test: TestResult, message: str, definitions: DefinitionFinder) -> Problem:
        definition = definitions.of(test)
        line = definition.lines[0] if definition and definitions is self.new_definitions else None
        return Problem(message=message, path=test.path, line=line, test=test.id, after=cut_middle(test.message) or None)


def selection(tests: Sequence[TestResult]) -> list[str]:
    """The names to give a runner so that it runs these tests, or their files if there are very many."""
    names = sorted({without_row(test.id) for test in tests})
    return names if len(names) <= MAX_RERUN_BY_NAME else sorted({test.path or test.id for test in tests})


def _is_a_whole_file(test: TestResult) -> bool:
    """node:test reports a file that ended before its first test as one test that passed."""
    return test.name == (test.path or "").rpartition("/")[2]


def _row(test: TestResult) -> str:
    """The parameters in a test's name, such as `[1-25]`."""
    return test.name.removeprefix(without_row(test.name))


def _at_base(only: Sequence[str], change: Change) -> list[str]:
    """The paths that the selected files have on the base."""
    origins = {new: old for old, new in change.moves.items()}
    return sorted({origins.get(path, path) for path in only} & set(change.base_paths))
