"""Find the code that the manifest names, and check at start-up that all of it exists.

A stage's module is named after its key in `pipeline.toml`, lies in one of `PACKAGES`, and defines `run`.
"""

from collections.abc import Awaitable, Callable
from importlib import import_module
from importlib.util import find_spec

from prompts.loader import roles_with_prompts
from stages.framework.engine.manifest import Manifest, load_manifest, unknown_names
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors.floor import FLOORS

PACKAGES = ("planning", "building", "review", "delivery", "campaign", "repo_notes", "interrupts")

StageFunction = Callable[[StepContext], Awaitable[Outcome]]


def load_pipeline() -> Manifest:
    """Load the manifest for a process that runs steps."""
    manifest = load_manifest()
    check_against_code(manifest)
    return manifest


def check_against_code(manifest: Manifest) -> None:
    """Raise `LookupError` if a stage has no module, a floor no function, or a role no prompt."""
    for key in manifest.stage:
        stage_function(key)  # importing the module also registers the floors that it defines
    faults = unknown_names("role", "prompt", manifest.role, roles_with_prompts())
    for key, stage in manifest.stage.items():
        faults += unknown_names(f"stage.{key}", "floor", stage.all_floors, FLOORS)
    if faults:
        raise LookupError(f"In pipeline.toml, {'; '.join(faults)}.")


def stage_function(key: str) -> StageFunction:
    """Return the `run` function of the stage with this key."""
    candidates = [f"stages.{package}.{key}" for package in PACKAGES]
    modules = [import_module(name) for name in candidates if find_spec(name)]
    functions: list[StageFunction] = [module.run for module in modules if hasattr(module, "run")]
    if len(functions) != 1:
        raise LookupError(f"The stage {key} needs one {key}.py that defines `run`, in one of: {', '.join(PACKAGES)}.")
    return functions[0]
