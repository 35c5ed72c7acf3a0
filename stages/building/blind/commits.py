"""Take the blind tests off the branch when the spec that they test has been replaced."""

from stages.framework.artifacts.spec import SPEC
from stages.framework.engine.checkpoint import digest
from stages.framework.runtime.commits import commit_code
from stages.framework.runtime.context import StepContext


async def without_outdated_tests(context: StepContext) -> str:
    """Commit the removal of blind tests that were written for an earlier spec. Return the head."""
    acceptance = context.artifacts.acceptance
    if not acceptance.joined or acceptance.written_for == digest(context.artifacts.text(SPEC)):
        return context.branch.head
    tree = await context.repository.with_files(await context.code(), dict.fromkeys(acceptance.joined))
    return await commit_code(context, tree, "test", "remove the acceptance tests", "The spec changed.")
