"""Estimates the tokens of the next request, from its bytes and the provider's last count."""

from dataclasses import dataclass

from pydantic_ai.usage import RequestUsage

BYTES_PER_TOKEN = 4  # typical; the least is 1
IMAGE_BYTES = 5000  # an image counts as this much text: providers charge by its area, not by its file's size


@dataclass
class TokenEstimate:
    size: int = 0  # in bytes
    counted_tokens: int = 0  # by the provider, when the size was `counted_size`
    counted_size: int = 0

    def tokens(self, bytes_per_token: int = BYTES_PER_TOKEN) -> int:
        """Return the provider's last count, plus an estimate for what came since."""
        return self.counted_tokens + (self.size - self.counted_size) // bytes_per_token

    def calibrate(self, usage: RequestUsage) -> None:
        # Hidden reasoning is sent back too, and only the provider's count shows it.
        self.counted_tokens, self.counted_size = usage.input_tokens + usage.output_reasoning_tokens, self.size

    def resize(self, size: int) -> None:
        if size < self.size:  # the count was of other text
            self.counted_tokens = self.counted_size = 0
        self.size = size
