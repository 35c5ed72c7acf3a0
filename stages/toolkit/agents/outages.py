"""Decides what to do about a provider's error: wait and try again, or tell the operator what to change."""

import random
import re
import time
from json import JSONDecodeError

from pydantic_ai import exceptions as errors

from stages.toolkit.agents.interface import AgentFailed, LimitReached, ProviderFailed
from stages.toolkit.agents.limits import CallLimits
from stages.toolkit.agents.models import Model

TEMPORARY_ERRORS = {
    errors.ModelRateLimitError: "is rate-limited",
    errors.ModelUnavailableError: "is overloaded or down",
    errors.ModelServerError: "has a server error",
    errors.ModelConnectionError: "cannot be reached",
}
# A response with no reply in it may be billed, or come from a wrong address, so it is not waited out.
MAX_EMPTY_RESPONSES = 2
QUOTED_CHARACTERS = 600
NOT_FOUND, LOCK_TIMEOUT, PAYLOAD_TOO_LARGE, SERVER_ERROR = 404, 409, 413, 500
# Overflows that pydantic-ai does not know as such. The first is OpenAI's 429 for a request that is larger than a whole
# minute's allowance, which no wait fixes; then Anthropic's older models, and llama.cpp.
_TOO_LARGE = re.compile(r"request too large for|exceed context limit|exceeds the available context", re.IGNORECASE)
_ABOUT_IMAGES = re.compile(r"image|vision|multi-?modal", re.IGNORECASE)
_POLICY_CODES = re.compile(r"invalid_prompt|policy|content_filter")
REWORD = "Reword the story, or set another ARCUS_MODEL."


def is_too_large(error: errors.ModelAPIError) -> bool:
    return (
        isinstance(error, errors.ModelContextWindowExceededError)
        or _status(error) == PAYLOAD_TOO_LARGE
        or bool(_TOO_LARGE.search(str(error)))
    )


def too_large(model: Model) -> LimitReached:
    return LimitReached(
        f"The work does not fit the context of {model}, or the account's limit of tokens a minute. "
        "Split it into smaller tasks, or set ARCUS_MODEL to a model with a larger context."
    )


def is_about_the_request(error: errors.ModelAPIError) -> bool:
    """Whether another request to the same model, with the same key, might be taken."""
    rejected = isinstance(error, errors.ModelRequestRejectedError)
    return rejected and not isinstance(error, errors.ModelAuthenticationError | errors.ModelNotFoundError)


def may_be_about_images(error: errors.ModelAPIError) -> bool:
    """Whether the request might be taken without its images.

    Servers refuse an image with a 400 that may not say why, or with a 404 or 500 that does.
    """
    says_so = _ABOUT_IMAGES.search(str(error).replace(error.model_name, ""))
    return is_about_the_request(error) or bool(says_so and _status(error) in (NOT_FOUND, SERVER_ERROR))


def _status(error: errors.ModelAPIError) -> int | None:
    return error.status_code if isinstance(error, errors.ModelHTTPError) else None


def _temporary_state(error: errors.ModelAPIError) -> str | None:
    """Describe the provider's state if waiting can help, and else return None. This follows the providers' clients."""
    should_retry = None
    if isinstance(error, errors.ModelHTTPError) and error.headers and not error.in_stream:
        should_retry = error.headers.get("x-should-retry")
    if should_retry == "false":
        return None
    for kind, state in TEMPORARY_ERRORS.items():
        if isinstance(error, kind):
            return state
    if _holds_no_reply(error):
        return "sent no reply"
    of_unknown_kind = error.in_stream and type(error) is errors.ModelAPIError and not _is_policy(error)
    if should_retry == "true" or of_unknown_kind or _status(error) == LOCK_TIMEOUT:
        return "has a server error"
    return None


def _holds_no_reply(error: errors.ModelAPIError) -> bool:
    return isinstance(error, errors.ModelEmptyResponseError) or isinstance(error.__cause__, JSONDecodeError)


def _is_policy(error: errors.ModelAPIError) -> bool:
    return bool(_POLICY_CODES.search(error.provider_error_code or ""))


class Outage:
    """The failures of one request so far."""

    def __init__(self, model: Model, limits: CallLimits) -> None:
        self._model = model
        self._limits = limits
        self._back_off = limits.first_wait_seconds
        self._give_up_at: float | None = None
        self._empty_responses = 0

    def next_wait(self, error: errors.ModelAPIError) -> tuple[float, str]:
        """Return the seconds until the next try, and why. Raises where waiting will not help."""
        state = _temporary_state(error)
        self._empty_responses += _holds_no_reply(error)
        if state is None or is_too_large(error) or self._empty_responses > MAX_EMPTY_RESPONSES:
            raise refusal(self._model, error) from None
        self._give_up_at = self._give_up_at or time.monotonic() + self._limits.outage_seconds
        # The jitter keeps calls that run side by side from all coming back at once.
        seconds = max(error.retry_after or 0, self._back_off * random.uniform(0.75, 1))
        self._back_off = min(self._back_off * 2, self._limits.longest_wait_seconds)
        cause = f"{self._model} {state}"
        if status := _status(error):
            cause += f" (HTTP {status})"
        if time.monotonic() + seconds > self._give_up_at:
            raise ProviderFailed(
                f"{cause}, for longer than Arcus waits ({self._limits.outage_seconds / 60:.0f} minutes). "
                f"Check the provider's status and {self._model.provider.url_variable}, then try again."
            ) from None
        return seconds, f"{cause}. Arcus waits and tries again."


def refusal(model: Model, error: errors.ModelAPIError) -> AgentFailed:
    """Make the failure for an error that waiting cannot fix, with what to change."""
    provider = model.provider
    if is_too_large(error):
        return too_large(model)
    match error:
        case errors.ModelAuthenticationError():
            # Not quoted, since providers echo part of the key.
            return ProviderFailed(f"{model} did not accept the key. Check {provider.key_variable} and what it may use.")
        case errors.ModelQuotaExceededError():
            advice = "The account has no credit left, or is at its spending limit. Raise that, then try again."
        case errors.ModelNotFoundError():
            advice = f"Check the name in ARCUS_MODEL or ARCUS_MODEL_<TIER>, and {provider.url_variable}."
        case errors.ModelFeatureUnsupportedError():
            advice = "Set ARCUS_MODEL to a model that can call tools. OpenAI's own are named openai:NAME."
        case _ if _is_policy(error):
            advice = f"The provider's usage policy refused it. {REWORD}"
        case _:
            advice = f"Check that the model can call tools, and {provider.url_variable}."
    said = model.redact(str(error))[:QUOTED_CHARACTERS]
    return ProviderFailed(f"The request to {model} failed. {advice} The error: {said}")
