"""Finds a type checker or linter that a recipe switches off, by a variable or by what its set-up installs."""

from stages.toolkit.project.checks.check import Check
from stages.toolkit.project.checks.run import CANNOT_START, CheckRun
from stages.toolkit.project.project import Project, SetupFailed
from stages.toolkit.verify.recipe.breakage import broken_tree, code_files


async def disabled_check(without: Project, with_recipe: Project) -> str:
    """Why the recipe is refused, if a check does its work without it and not with it."""
    broken = await broken_tree(with_recipe, code_files(with_recipe))
    for check in without.checks.all:
        if check.kind not in ("types", "lint"):
            continue
        on_base = await _run(with_recipe, check, with_recipe.base)
        if on_base and on_base.cannot_run:
            before = await _run(without, check, without.base)
            if before and not before.cannot_run:
                return f"With this recipe {check.label} no longer runs: {on_base.cannot_run}"
        elif await _is_blinded(without, with_recipe, check, broken):
            return f"With this recipe {check.label} passes on broken code, so it checks nothing."
    return ""


async def _is_blinded(without: Project, with_recipe: Project, check: Check, broken: str) -> bool:
    after = await _run(with_recipe, check, broken)
    if after is None or not after.finished.ok:
        return False
    if before := await _run(without, check, broken):
        return not before.finished.ok and before.finished.exit_code not in CANNOT_START
    # There is nothing to compare with. A linter may read only data files, but a type checker always reads code.
    return check.kind == "types"


async def _run(project: Project, check: Check, rev: str) -> CheckRun | None:
    """Returns None if the project cannot be set up."""
    try:
        return await project.checks.run(check, rev)
    except SetupFailed:
        return None
