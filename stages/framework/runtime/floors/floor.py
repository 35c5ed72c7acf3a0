"""The decorator that makes a function a floor."""

from collections.abc import Awaitable, Callable

from stages.framework.runtime.context import StepContext
from stages.toolkit.verify.result import Problem

Floor = Callable[[StepContext], Awaitable[list[Problem]]]

FLOORS: dict[str, Floor] = {}


def floor(check: Floor) -> Floor:
    """Let the manifest name this function. It may stand in this package, or in the module of its stage."""
    if FLOORS.setdefault(check.__name__, check) is not check:
        raise ValueError(f"Two floors are named {check.__name__}. Rename one.")
    return check
