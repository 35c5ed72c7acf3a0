"""What to do about a provider's error: wait it out, or tell the operator what to change."""

import random
import time

from pydantic_ai import exceptions as errors

from stages.agents.interface import ProviderFailed
from stages.agents.limits import Limits
from stages.agents.models import Model

PASSING_ERRORS = {
    errors.ModelRateLimitError: "is rate-limited",
    errors.ModelUnavailableError: "is overloaded or down",
    errors.ModelServerError: "has a server error",
    errors.ModelConnectionError: "cannot be reached",
    errors.ModelEmptyResponseError: "sent no response",
}
# A response with no reply in it may be billed, or come from a wrong address, so it is not waited out.
EMPTY_RESPONSES_BORNE = 2
QUOTED_CHARACTERS = 600


class Outage:
    """The failures of one request so far."""

    def __init__(self, model: Model, limits: Limits) -> None:
        self._model = model
        self._limits = limits
        self._back_off = limits.first_wait_seconds
        self._ends: float | None = None
        self._empty_responses = 0

    def next_wait(self, error: errors.ModelAPIError) -> tuple[float, str]:
        """Seconds until the next try, and why. Raises `ProviderFailed` where waiting will not help."""
        state = next((text for kind, text in PASSING_ERRORS.items() if isinstance(error, kind)), None)
        self._empty_responses += isinstance(error, errors.ModelEmptyResponseError)
        if state is None or self._empty_responses > EMPTY_RESPONSES_BORNE:
            raise ProviderFailed(self._refusal(error)) from None
        self._ends = self._ends or time.monotonic() + self._limits.patience_seconds
        # The jitter keeps calls that run side by side from all coming back at once.
        seconds = max(error.retry_after or 0, self._back_off * random.uniform(0.75, 1))
        self._back_off = min(self._back_off * 2, self._limits.longest_wait_seconds)
        status = f" (HTTP {error.status_code})" if isinstance(error, errors.ModelHTTPError) else ""
        cause = f"{self._model} {state}{status}"
        if time.monotonic() + seconds > self._ends:
            raise ProviderFailed(
                f"{cause}, for longer than Arcus waits ({self._limits.patience_seconds / 60:.0f} minutes). "
                f"Check the provider's status and {self._model.provider.url_variable}, then try again."
            ) from None
        return seconds, f"{cause}. Arcus waits and tries again."

    def _refusal(self, error: errors.ModelAPIError) -> str:
        provider = self._model.provider
        match error:
            case errors.ModelAuthenticationError():
                # Not quoted, since providers echo part of the key.
                return f"{self._model} did not accept the key. Check {provider.key_variable} and what it may use."
            case errors.ModelQuotaExceededError():
                advice = "The account has no credit left. Add some, then try again."
            case errors.ModelNotFoundError():
                advice = f"Check the name in ARCUS_MODEL or ARCUS_MODEL_<TIER>, and {provider.url_variable}."
            case errors.ModelFeatureUnsupportedError():
                advice = "Set ARCUS_MODEL to a model that can call tools. OpenAI's own are named openai:NAME."
            case _:
                advice = f"Check that the model can call tools, and {provider.url_variable}."
        said = self._model.redact(str(error))[:QUOTED_CHARACTERS]
        return f"The request to {self._model} failed. {advice} The error: {said}"
