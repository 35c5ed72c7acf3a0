"""Run the blind tests on what was built. Each failure becomes a finding and a fix task."""

from stages.building.blind.worktree import blind_context, run_blind_tests
from stages.framework.artifacts.acceptance import Acceptance, BlindTest, BlindTestResult, affected_requirements
from stages.framework.artifacts.review import ACCEPTANCE_AXIS, Review
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.earlier_code import has_earlier_code
from stages.review.blind_failures import Discrepancy, describe_failures
from stages.review.fix_tasks import with_fix_tasks


async def run(context: StepContext) -> Outcome:
    artifacts, review = context.artifacts, context.artifacts.review.model_copy(deep=True)
    acceptance = artifacts.acceptance.model_copy(deep=True)
    if acceptance.written_for != artifacts.blind.written_for:
        acceptance = Acceptance(written_for=artifacts.blind.written_for)
    if artifacts.blind.tests and acceptance.tree != await context.code():
        await _verify(context.with_artifacts(acceptance.artifacts()), acceptance, review)
    for finding in review.open_findings():
        if finding.axis == ACCEPTANCE_AXIS and all(check.finding != finding.id for check in acceptance.checks):
            finding.status = "fixed"

    failures = acceptance.failures(review)
    to_fix = [finding for finding in review.findings if any(check.finding == finding.id for check in failures)]
    outputs = acceptance.artifacts() | (review.artifacts() if review.findings else {})
    outputs |= with_fix_tasks(artifacts.amended(outputs), to_fix)
    if not failures:
        return Outcome("accepted" if acceptance.checks else "skipped", outputs)
    return Outcome("disputed" if any(check.disputed for check in failures) else "failed", outputs)


async def _verify(context: StepContext, acceptance: Acceptance, review: Review) -> None:
    """Run the affected tests, and record the results in `acceptance` and the failures in `review`."""
    tests, isolated = await _affected(context, acceptance), await blind_context(context)
    failures = await run_blind_tests(isolated, tests)
    await context.ledger.record("verified", f"{', '.join(test.id for test in tests)}: {len(failures)} failing")
    checks = {check.id: check for check in acceptance.checks}
    waived = {name for name in failures if name in checks and acceptance.waiver(checks[name], review)}
    reports = await describe_failures(isolated, {name: text for name, text in failures.items() if name not in waived})
    for test in tests:
        if test.id in reports:
            checks[test.id] = _failed(test, reports[test.id], checks.get(test.id), review)
        elif test.id not in waived:
            checks[test.id] = BlindTestResult(id=test.id, requirement=test.requirement, passed=True)
    acceptance.checks, acceptance.tree = list(checks.values()), await context.code()
    acceptance.whole = tests == context.artifacts.blind.tests


async def _affected(context: StepContext, acceptance: Acceptance) -> list[BlindTest]:
    """Return the tests to run: all at first, and later those that failed or that a change could have broken."""
    tests = context.artifacts.blind.tests
    if not await has_earlier_code(context, acceptance.tree):
        return tests
    project = await context.project()
    changed = await context.repository.changed_paths(acceptance.tree, await context.code())
    touched = affected_requirements(context.artifacts.plan.tasks, [p for p in changed if not project.is_test_side(p)])
    passed = {check.id for check in acceptance.checks if check.passed}
    return [test for test in tests if test.requirement in touched or test.id not in passed]


def _failed(test: BlindTest, report: Discrepancy, earlier: BlindTestResult | None, review: Review) -> BlindTestResult:
    """Record a failure as a finding. A test that keeps failing keeps its finding's id."""
    finding = report.finding(test.requirement)
    if known := review.finding(earlier.finding if earlier else ""):
        finding.id = known.id
        review.findings[review.findings.index(known)] = finding
    else:
        finding.id = f"F{len(review.findings) + 1}"
        review.findings.append(finding)
    disputed = bool(report.wrong_test)
    return BlindTestResult(
        id=test.id, requirement=test.requirement, passed=False, finding=finding.id, disputed=disputed
    )
