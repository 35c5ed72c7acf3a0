"""Check built code: it stays in scope, leaves the frozen tests alone, passes them, and passes verification."""

from collections.abc import Sequence
from dataclasses import dataclass

from stages.building.tasks.assignment import Assignment
from stages.building.tasks.dependency_files import refuse_unplanned_dependency_edits
from stages.building.tasks.docs_only import only_docs
from stages.building.tasks.red import FrozenTests
from stages.framework.artifacts.workflows import WORKFLOWS
from stages.framework.engine.properties import is_docs_only
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import Refused, consent_needed, enforce
from stages.toolkit.base.excerpts import cut_middle
from stages.toolkit.sandbox.find import Finished
from stages.toolkit.verify.consent import Consent
from stages.toolkit.verify.red_green import check_frozen, see_green
from stages.toolkit.verify.report import VerifyReport
from stages.toolkit.verify.result import FloorResult, Problem, Verdict
from stages.toolkit.verify.run_all import verify


@dataclass(frozen=True)
class GreenTree:
    """Code that has passed those checks."""

    tree: str  # formatted, and with its lock file refreshed
    report: VerifyReport


async def check_green(assignment: Assignment, frozen: FrozenTests, built: str, needs_consent: str = "") -> GreenTree:
    """Format and check the tree `built`. Raises `Refused` if it falls short.

    If only consent is missing, and an agent has given a reason, a person is asked instead.
    """
    context, parent = assignment.context, assignment.parent
    project, repository = await context.project(), context.repository
    await refuse_unplanned_dependency_edits(context, frozen.tree, built)
    changed = await repository.changed_paths(frozen.tree, built)
    enforce([FloorResult.of("scope", await _out_of_scope(assignment, built, changed))])

    async def enforce_with_tests_restored(results: list[FloorResult]) -> None:
        tests = [path for path in changed if project.is_test_side(path)]
        blamed = any(result.blockers for result in results if result.floor in ("frozen", "bar"))
        enforce(results, await repository.with_paths_from(built, frozen.tree, tests) if blamed else None)

    if frozen.tree != parent:
        await enforce_with_tests_restored([await check_frozen(project, parent, frozen.tree, built, context.consents)])
    tree = await project.refresh_lock(built) if any(map(project.is_manifest, changed)) else built
    tree = await project.tidy(tree, changed)

    results, report = await verify_tree(context, parent, tree, frozen.tests)
    if reason := needs_consent or frozen.needs_consent:
        await ask_consent_if_enough(context, results, parent, tree, f"Task {assignment.task.number}: {reason}")
    await enforce_with_tests_restored(results)
    if assignment.task.command and (finished := await run_command(assignment, tree)).exit_code != 0:
        raise Refused(f"`{assignment.task.command}` must succeed, and it fails:\n{cut_middle(finished.output)}")
    return GreenTree(tree, report)


async def verify_tree(
    context: StepContext, parent: str, tree: str, tests: Sequence[str]
) -> tuple[list[FloorResult], VerifyReport]:
    """Run verification, these tests and the tests that prove earlier tasks. Return the results and the report."""
    project, near = await context.project(), await context.repository.changed_paths(parent, tree)
    report = await verify(project, parent, tree, allow=context.consents, enforce_linters=True, near=near)
    proving = [test for test in context.artifacts.proof.tests() if test not in context.artifacts.review.retired_tests]
    consent = Consent(context.consents)
    standing = [test for test in proving if not consent.covers_test(test)]
    required = list(tests)
    if report.verdict is Verdict.PASS:
        required += standing
    results = list(report.results)
    if required:
        results.insert(0, await see_green(project, tree, required, near=near))
    return results, report


async def ask_consent_if_enough(
    context: StepContext, results: list[FloorResult], old: str, new: str, reason: str
) -> None:
    """Ask a person for consent, if that would clear every blocking problem."""
    blockers = [problem for result in results if result.verdict is Verdict.REFUSE for problem in result.blockers]
    if blockers and all(problem.needs_consent for problem in blockers):
        paths = sorted({problem.path or problem.subject.partition("::")[0] for problem in blockers})
        diff = await context.repository.diff(old, new, paths) or await context.repository.diff(old, new)
        raise consent_needed(reason, blockers, cut_middle(diff, 20_000))


async def run_command(assignment: Assignment, tree: str) -> Finished:
    """Run the task's own proof command on a tree."""
    project = await assignment.context.project()
    async with project.checkout(tree) as worktree:
        return await worktree.run(assignment.task.command or "")


async def _out_of_scope(assignment: Assignment, built: str, changed: list[str]) -> list[Problem]:
    """Return what the task changed and may not, or had to change and did not."""
    context, task = assignment.context, assignment.task
    conventions = await context.conventions()
    problems = [Problem(message="Nothing was changed.")] if built == assignment.parent else []
    for path in changed:
        if path.startswith(WORKFLOWS):
            problems.append(Problem(path=path, message="Arcus may not change workflows. Put it back."))
        elif is_docs_only(context.run) and not task.fixes and not only_docs([path]):
            problems.append(Problem(path=path, message="this change is to documentation alone. Put it back."))
    plans_changelog = not task.fixes and any(map(conventions.is_changelog, task.files))
    if plans_changelog and not any(map(conventions.is_changelog, changed)):
        problems.append(Problem(path=conventions.changelog, message="this task owes the changelog its entry."))
    return problems
