"""Keep agents from changing dependency files that the plan does not name.

A change to one, such as `package.json`, runs the set-up again, and the set-up has network access.
"""

from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import enforce
from stages.toolkit.verify.result import FloorResult, Problem


async def refuse_unplanned_dependency_edits(context: StepContext, given: str, written: str) -> None:
    """Raise `Refused` for such an edit, and undo it for the agent's next try.

    Call this before `written` is installed, and before any other refusal, because the next try is installed too.
    """
    project, repository = await context.project(), context.repository
    planned = context.artifacts.plan.files()
    changed = await repository.changed_paths(given, written)
    if strays := [path for path in changed if project.is_manifest(path) and path not in planned]:
        message = "the plan does not name this manifest, so your edit to it is undone."
        refusal = FloorResult.of("scope", [Problem(path=path, message=message) for path in strays])
        enforce([refusal], restart_from=await repository.with_paths_from(written, given, strays))
