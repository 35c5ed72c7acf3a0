"""Where blind tests are written and run.

A sandbox can read every object of its repository, and worktrees are reused. So these tests have a repository,
worktrees and caches of their own. Code is copied in, and no git object is copied out.
"""

from collections.abc import Sequence
from dataclasses import replace

from stages.framework.artifacts.acceptance import BlindTest
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import blocked
from stages.toolkit.base.excerpts import cut_middle
from stages.toolkit.git.repository import Remote, Repository
from stages.toolkit.project.results import SuiteResult
from stages.toolkit.sandbox.workspace import Workspace
from stages.toolkit.verify.failure_kinds import LIMITS, load_error_of
from stages.toolkit.verify.test_names import names_test


async def blind_context(context: StepContext) -> StepContext:
    """Return a context with the separate repository and workspace that blind tests use."""
    shared, folder = context.workspace, context.workspace.folder / "blind"
    repository = await Repository.open(folder / "git")
    if not await repository.has(head := context.branch.head):
        await repository.fetch(Remote(str(context.repository.path)), f"+{head}:refs/copied/{context.run.number}")
        await repository.unbundle(await context.repository.bundle(head, [context.branch.base_commit]))  # LFS files
    await repository.fetch_tags(Remote(str(context.repository.path)), context.repository.tags.listing())
    limits, origin = shared.host.limits, shared.filler.origin
    workspace = Workspace(repository, shared.sandbox, folder / "work", folder / "downloads", limits, origin=origin)
    return replace(context, repository=repository, workspace=workspace, blind=True)


async def with_blind_tests(isolated: StepContext) -> str:
    """Return the head's code with the blind tests added. A file that is already on the branch is kept."""
    artifacts = isolated.artifacts
    files = {
        path: text.encode() for path, text in artifacts.blind.files.items() if path not in artifacts.acceptance.joined
    }
    return await isolated.repository.with_files(await isolated.code(), files)


async def run_blind_tests(isolated: StepContext, tests: Sequence[BlindTest]) -> dict[str, str]:
    """Run these tests, and return each failure's text by test id. That text may quote the test."""
    if not tests:
        return {}
    project = await isolated.project()
    suite = await project.test(await with_blind_tests(isolated), only=sorted({test.path for test in tests}))
    if suite.fault and suite.fault not in LIMITS:
        raise blocked(f"The blind tests could not be run (`{suite.fault}`). See that the repository's own still can.")
    return {test.id: cut_middle(failure) for test in tests if (failure := _failure(test, suite))}


def _failure(test: BlindTest, suite: SuiteResult) -> str:
    if suite.fault:
        return suite.fault_message
    rows = [row for row in suite.tests if names_test(test.test, row.id)]
    if not rows:
        error = load_error_of(test.path, suite)
        return f"Its file does not load: {error.message}" if error else "The runner did not report it."
    return next((f"{row.status}: {row.message}" for row in rows if row.status != "passed"), "")
