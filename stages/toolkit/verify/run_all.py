"""The ladder: every check that code can make of a change, for tasks, reviews and `arcus verify` alike."""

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
from stages.toolkit.verify.nearby_tests import nearby_tests
from stages.toolkit.verify.proof import prove
from stages.toolkit.verify.read_change import read_change
from stages.toolkit.verify.report import ProvingTest, SuiteSummary, VerifyReport
from stages.toolkit.verify.result import FloorResult, Problem, Verdict
from stages.toolkit.verify.rules import check_rules
from stages.toolkit.verify.secrets import redact_scanned, scan_commits
from stages.toolkit.verify.suite import Suites
from stages.toolkit.verify.weakening.check import WeakeningCheck

RUNGS = ("bar", "secrets", *CHECKS, "rules", "tests", "complexity", "proof")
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
    ascent = _Ascent(project, change, await asyncio.to_thread(Comparison, change), progress)
    bar = await WeakeningCheck.of(project.repository, change, ascent.comparison)
    async with asyncio.TaskGroup() as group:
        group.create_task(ascent.test(near, proof and not untestable))
        lowered = group.create_task(asyncio.to_thread(bar.problems_in_files))
        group.create_task(ascent.rung("secrets", scan_commits(project.repository, base, head)))
        group.create_task(ascent.rung("rules", asyncio.to_thread(check_rules, project.config.rules, change)))
        for name in () if untestable else CHECKS:
            group.create_task(ascent.rung(name, run_checks(project, name, change, enforce_linters)))
    if untestable:
        ascent.results["tests"] = FloorResult.escalate("tests", explain(untestable))
    ascent.results["bar"] = FloorResult.of("bar", [*lowered.result(), *ascent.bar_after_the_runs(bar)])
    consent = Consent(allow, to_everything=advise)
    results = [_final(ascent.results[name], consent) for name in RUNGS if name in ascent.results]
    return VerifyReport(
        results=results,
        proofs=[found.model_copy(update={"message": redact_scanned(found.message)}) for found in ascent.proofs],
        suite=SuiteSummary.of(ascent.suites.head) if ascent.suites and not ascent.suites.head.fault else None,
        notes_for_reviewers=warnings_for_reviewers(results),
    )


class _Ascent:
    """What one climb has found so far."""

    def __init__(self, project: Project, change: Change, comparison: Comparison, progress: Progress | None) -> None:
        self.project, self.change, self.comparison = project, change, comparison
        self.results: dict[str, FloorResult] = {}
        self.suites: Suites | None = None
        self.proofs: list[ProvingTest] = []
        self._progress = progress
        self._running: list[str] = []

    async def rung(self, name: str, work: Awaitable[FloorResult]) -> None:
        self._announce([*self._running, name])
        try:
            self.results[name] = await work
        except SetupFailed as failure:
            cause = explain(diagnose_setup(self.project, failure)) if failure.is_base else str(failure)
            self.results[name] = FloorResult.escalate(name, cause)
        self._announce([other for other in self._running if other != name])

    def _announce(self, running: list[str]) -> None:
        self._running = running
        if self._progress:
            self._progress(running)

    async def test(self, near: Sequence[str] | None, proof: bool) -> None:
        complexity = await asyncio.to_thread(Complexity.of, self.change, self.project.config.verify.crap_threshold)
        await self.rung("tests", self._tests(near, coverage=bool(complexity.suspects)))
        suites = self.suites if self.suites and not self.suites.head.fault else None
        coverage = suites.head.coverage if suites else None
        later = [self.rung("complexity", complexity.judge(coverage, self._coverage_at_base))]
        await asyncio.gather(*later, *([self.rung("proof", self._proof(suites))] if proof else []))

    async def _tests(self, near: Sequence[str] | None, coverage: bool) -> FloorResult:
        only = await nearby_tests(self.project, self.change.head, near)
        # A part of the suite covers less than the whole, and would be blamed for it.
        self.suites = await Suites.run(self.project, self.change, self.comparison, only, coverage and not only)
        result = await self.suites.judge()
        if result.verdict == Verdict.ESCALATE:
            self.suites = None  # Such runs are evidence for no other rung either.
        return result

    async def _coverage_at_base(self) -> Coverage | None:
        return (await self.project.test(self.change.base, coverage=True)).coverage

    async def _proof(self, suites: Suites | None) -> FloorResult:
        if suites is None:
            return FloorResult.escalate("proof", "There can be no proof until the tests run.")
        result, self.proofs = await prove(suites)
        return result

    def bar_after_the_runs(self, bar: WeakeningCheck) -> list[Problem]:
        suites = self.suites
        if suites is None or suites.head.fault:
            return bar.problems_after_runs(lambda _: True, set())
        return bar.problems_after_runs(
            lambda test: suites.rows_run[test] > 0, {test.path for test in suites.base.tests}
        )


def _final(result: FloorResult, consent: Consent) -> FloorResult:
    problems = [_without_secrets(problem) for problem in consent.apply(dict.fromkeys(result.problems))]
    if result.verdict in (Verdict.ESCALATE, Verdict.SKIPPED, Verdict.NOT_RUN):
        return result.model_copy(update={"problems": tuple(problems), "summary": redact_scanned(result.summary)})
    return FloorResult.of(result.floor, problems, redact_scanned(result.summary))


def _without_secrets(problem: Problem) -> Problem:
    texts = {"message": problem.message, "before": problem.before, "after": problem.after}
    return problem.model_copy(
        update={name: cut_middle(redact_scanned(text), 4000) for name, text in texts.items() if text}
    )
