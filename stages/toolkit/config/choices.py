"""The values of the dials. They stand apart so that `arcus --help` can list them and import nothing more."""

from typing import Literal

Mode = Literal["hold", "hitl", "gated", "intelligent", "afk"]
Rigor = Literal["bare", "light", "full", "thorough", "extreme"]
Landing = Literal["direct", "stack", "deep"]
GateName = Literal["plan", "test_plan", "implementation", "code_review", "context_sync"]
