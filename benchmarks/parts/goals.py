"""The figures that have a goal."""

from typing import NamedTuple


class Goal(NamedTuple):
    benchmark: str
    at_least: float | None = None
    at_most: float | None = None

    def verdict(self, figure: float) -> str:
        if self.at_least is not None:
            return f"at least {self.at_least}: {'met' if figure >= self.at_least else 'missed'}"
        if self.at_most is not None:
            return f"at most {self.at_most}: {'met' if figure <= self.at_most else 'missed'}"
        return ""


# What runs when no benchmark is named, and the keys of its line of JSON.
HEADLINES = {
    "wall_vs_serial": Goal("story", at_most=0.5),
    "wall_vs_critical_path": Goal("story", at_most=1.15),
    "prompt_bytes_vs_claude_code": Goal("prompts", at_most=0.5),
    "prompt_bytes_vs_claude_code_bare": Goal("prompts"),
    "cacheable_share": Goal("prompts", at_least=0.8),
    "github_writes": Goal("writes", at_most=30),
    "verify_vs_suite": Goal("verify", at_most=1.5),
    "ingress_vs_probot": Goal("ingress", at_least=1.0),
}
GOALS = HEADLINES | {"dashboard_ms": Goal("dashboard", at_most=100)}
