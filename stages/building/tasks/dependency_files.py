"""A changed manifest runs set-up again, which has a network. So an agent may change only those that the plan names."""

from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import enforce
from stages.toolkit.verify.result import FloorResult, Problem


async def refuse_unplanned_dependency_edits(context: StepContext, given: str, written: str) -> None:
    """Call it before anything installs `written`, and before any other refusal, as the next try is installed too."""
    project, repository = await context.project(), context.repository
    planned = context.artifacts.plan.files()
    changed = await repository.changed_paths(given, written)
    if strays := [path for path in changed if project.is_manifest(path) and path not in planned]:
        message = "the plan does not name this manifest, so your edit to it is undone."
        refusal = FloorResult.of("scope", [Problem(path=path, message=message) for path in strays])
        enforce([refusal], restart_from=await repository.with_paths_from(written, given, strays))
