"""The values that `mode`, `rigor`, `landing` and `stop_after` take. `arcus --help` lists them without the schema."""

import tomllib
from importlib.resources import files
from typing import TYPE_CHECKING, Literal

Mode = Literal["hold", "hitl", "gated", "intelligent", "afk"]
Rigor = Literal["bare", "light", "full", "thorough", "extreme"]
Landing = Literal["direct", "stack", "deep"]


def _gates_that_wait_by_mode() -> tuple[str, ...]:
    """Read the gates that `stop_after` may name from the pipeline's manifest, so that they are listed only once."""
    gates = tomllib.loads(files("stages").joinpath("pipeline.toml").read_text("utf-8"))["gate"]
    return tuple(name for name, gate in gates.items() if gate.get("waits", "by_mode") == "by_mode")


if TYPE_CHECKING:
    GateName = str
else:
    GateName = Literal[_gates_that_wait_by_mode()]
