"""Find the function that runs a stage.

A stage's module is named after its key in `pipeline.toml`, lies in one of `PACKAGES`, and defines `run`.
"""

from collections.abc import Awaitable, Callable
from importlib import import_module
from importlib.util import find_spec

from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.context import StepContext

PACKAGES = ("planning", "building", "review", "delivery", "campaign", "repo_notes", "interrupts")

StageFunction = Callable[[StepContext], Awaitable[Outcome]]


def stage_function(key: str) -> StageFunction:
    """Return the `run` function of the stage with this key."""
    candidates = [f"stages.{package}.{key}" for package in PACKAGES]
    modules = [name for name in candidates if find_spec(name)]
    if len(modules) != 1:
        raise LookupError(f"The stage {key} needs exactly one module, {key}.py, in one of: {', '.join(PACKAGES)}.")
    function: StageFunction = import_module(modules[0]).run
    return function
