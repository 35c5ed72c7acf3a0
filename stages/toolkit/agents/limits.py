"""The limits on one call to an agent."""

from dataclasses import dataclass

from stages.toolkit.agents.interface import LimitReached, Usage

SPLIT_THE_WORK = "Try again, or split the work into smaller tasks."


@dataclass(frozen=True, kw_only=True)
class CallLimits:
    requests: int = 150
    seconds: float = 45 * 60  # waiting for an absent provider does not count
    cost_usd: float = 10
    unpriced_tokens: int = 5_000_000  # in place of the cost, for a model with no known price
    compact_at_tokens: int = 150_000
    # Waiting for a provider that is down: the first pause, the longest, and the total before giving up.
    first_wait_seconds: float = 2
    longest_wait_seconds: float = 60
    outage_seconds: float = 30 * 60

    def check(self, usage: Usage) -> None:
        """Raise unless a call that has used this much may send another request."""
        if usage.requests >= self.requests:
            used_up = f"{self.requests} requests"
        elif usage.cost_usd >= self.cost_usd:
            used_up = f"${self.cost_usd:g}"
        elif not usage.priced and usage.input_tokens + usage.output_tokens >= self.unpriced_tokens:
            used_up = f"{self.unpriced_tokens:,} tokens (its model has no known price)"
        else:
            return
        raise LimitReached(f"The agent used up one call's {used_up} without an answer. {SPLIT_THE_WORK}")
