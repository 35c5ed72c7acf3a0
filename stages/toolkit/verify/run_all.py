"""Runs every check on a change, side by side. Tasks, reviews and `arcus verify` all come through `verify`."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from stages.toolkit.base.excerpts import cut_middle
from stages.toolkit.project.diagnosis import diagnose, diagnose_setup, explain
from stages.toolkit.project.project import Project, SetupFailed
from stages.toolkit.verify.change import Change
from stages.toolkit.verify.checks import CHECKS, run_checks, warnings_for_reviewers
from stages.toolkit.verify.comparison import Comparison
from stages.toolkit.verify.complexity import Complexity, Coverage
from stages.toolkit.verify.consent import Consent
from stages.toolkit.verify.duplicates import merge_duplicates
from stages.toolkit.verify.nearby_tests import nearby_tests
from stages.toolkit.verify.proof import prove
from stages.toolkit.verify.read_change import read_change
from stages.toolkit.verify.report import ProvingTest, SuiteSummary, VerifyReport
from stages.toolkit.verify.result import FloorResult, Problem, Verdict
from stages.toolkit.verify.rules import check_rules
from stages.toolkit.verify.secrets import redact_scanned, scan_commits
from stages.toolkit.verify.suite import Suites
from stages.toolkit.verify.weakening.check import WeakeningCheck

# The checks by the names that reports give them, in the order in which reports list them.
REPORT_ORDER = ("bar", "secrets", *CHECKS, "rules", "tests", "complexity", "proof")
Progress = Callable[[Sequence[str]], None]


async def verify(
    project: Project,
    base: str,
    head: str,
    *,
    allow: Sequence[str] = (),
    advise: bool = False,
    enforce_linters: bool = False,
    proof: bool = False,
    near: Sequence[str] | None = None,
    progress: Progress | None = None,
    needs_tests: bool = False,
) -> VerifyReport:
    """Judge `head` against `base`, each a commit or a tree. `progress` hears what is running whenever that changes.

    With `needs_tests`, a project that has no test command is told so at once, and nothing is installed for its checks.
    """
    untestable = await diagnose(project) if needs_tests and not project.commands.suites else None
    change = await read_change(project, base, head)
    checks = _Checks(project, change, await asyncio.to_thread(Comparison, change), progress)
    weakening = await WeakeningCheck.of(project.repository, change, checks.comparison)
    async with asyncio.TaskGroup() as group:
        group.create_task(checks.run_tests(near, proof and not untestable))
        in_files = group.create_task(asyncio.to_thread(weakening.problems_in_files))
        group.create_task(checks.run("secrets", scan_commits(project.repository, base, head)))
        group.create_task(checks.run("rules", asyncio.to_thread(check_rules, project.config.rules, change)))
        for name in () if untestable else CHECKS:
            group.create_task(checks.run(name, run_checks(project, name, change, enforce_linters)))
    if untestable:
        checks.results["tests"] = FloorResult.escalate("tests", explain(untestable))
    checks.record_weakenings([*in_files.result(), *checks.weakenings_after_runs(weakening)])
    consent = Consent(allow, to_everything=advise)
    results = [_for_report(checks.results[name], consent) for name in REPORT_ORDER if name in checks.results]
    return VerifyReport(
        results=results,
        proofs=[found.model_copy(update={"message": redact_scanned(found.message)}) for found in checks.proofs],
        suite=SuiteSummary.of(checks.suites.head) if checks.suites and not checks.suites.head.fault else None,
        notes_for_reviewers=warnings_for_reviewers(results),
        tests_cannot_run=needs_tests and (checks.base_is_broken or untestable is not None),
    )


class _Checks:
    """The checks of one change while they run, and what they have found so far."""

    def __init__(self, project: Project, change: Change, comparison: Comparison, progress: Progress | None) -> None:
        self.project, self.change, self.comparison = project, change, comparison
        self.results: dict[str, FloorResult] = {}
        self.suites: Suites | None = None
        self.proofs: list[ProvingTest] = []
        self.base_is_broken = False
        self._progress = progress
        self._running: list[str] = []

    async def run(self, name: str, work: Awaitable[FloorResult]) -> None:
        """Await one check and record its result. If set-up fails, that check cannot tell."""
        self._announce([*self._running, name])
        try:
            self.results[name] = await work
        except SetupFailed as failure:
            cause = explain(diagnose_setup(self.project, failure)) if failure.is_base else str(failure)
            self.results[name] = FloorResult.escalate(name, cause)
            self.base_is_broken |= failure.is_base and name == "tests"
        self._announce([other for other in self._running if other != name])

    def _announce(self, running: list[str]) -> None:
        self._running = running
        if self._progress:
            self._progress(running)

    async def run_tests(self, near: Sequence[str] | None, proof: bool) -> None:
        """Run the tests, and then the checks that need their results."""
        complexity = await asyncio.to_thread(Complexity.of, self.change, self.project.config.verify.crap_threshold)
        await self.run("tests", self._tests(near, coverage=bool(complexity.suspects)))
        suites = self.suites if self.suites and not self.suites.head.fault else None
        coverage = suites.head.coverage if suites else None
        later = [self.run("complexity", complexity.judge(coverage, self._coverage_at_base))]
        if proof:
            later.append(self.run("proof", self._proof(suites)))
        await asyncio.gather(*later)

    async def _tests(self, near: Sequence[str] | None, coverage: bool) -> FloorResult:
        only = await nearby_tests(self.project, self.change.head, near)
        # A part of the suite covers less than the whole, and would be blamed for it.
        self.suites = await Suites.run(self.project, self.change, self.comparison, only, coverage and not only)
        result = await self.suites.judge()
        if result.verdict == Verdict.ESCALATE:
            self.base_is_broken = await self.suites.broken_before_the_change() is not None
            self.suites = None  # Such runs are evidence for no other check either.
        return result

    async def _coverage_at_base(self) -> Coverage | None:
        return (await self.project.test(self.change.base, coverage=True)).coverage

    async def _proof(self, suites: Suites | None) -> FloorResult:
        if suites is None:
            return FloorResult.escalate("proof", "There can be no proof until the tests run.")
        result, self.proofs = await prove(suites)
        return result

    def weakenings_after_runs(self, weakening: WeakeningCheck) -> list[Problem]:
        suites = self.suites
        if suites is None or suites.head.fault:
            return weakening.problems_after_runs(lambda _: True, set())
        return weakening.problems_after_runs(
            lambda test: suites.rows_run[test] > 0, {test.path for test in suites.base.tests}
        )

    def record_weakenings(self, problems: list[Problem]) -> None:
        """Record them as the `bar` check, and take over what the tests check says about the same tests."""
        tests = self.results["tests"]
        problems, remaining = merge_duplicates(problems, tests.problems)
        self.results["bar"] = FloorResult.of("bar", problems)
        self.results["tests"] = tests.model_copy(update={"problems": tuple(remaining)})


def _for_report(result: FloorResult, consent: Consent) -> FloorResult:
    """The result with consent applied, repeats dropped and secrets hidden."""
    problems = [_without_secrets(problem) for problem in consent.apply(dict.fromkeys(result.problems))]
    if result.verdict in (Verdict.ESCALATE, Verdict.SKIPPED, Verdict.NOT_RUN):
        return result.model_copy(update={"problems": tuple(problems), "summary": redact_scanned(result.summary)})
    return FloorResult.of(result.floor, problems, redact_scanned(result.summary))


def _without_secrets(problem: Problem) -> Problem:
    texts = {"message": problem.message, "before": problem.before, "after": problem.after}
    return problem.model_copy(
        update={name: cut_middle(redact_scanned(text), 4000) for name, text in texts.items() if text}
    )
