"""Turns the errors of Anthropic's and OpenAI's clients into pydantic-ai's public ones.

The relay sends requests with those clients directly. With the same errors, one policy in `outages` serves both it
and the built-in agent. pydantic-ai's own mapping is private.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType

import httpx2
from pydantic_ai import exceptions as errors

ErrorCategory = type[
    errors.ModelRateLimitError
    | errors.ModelQuotaExceededError
    | errors.ModelUnavailableError
    | errors.ModelServerError
    | errors.ModelTimeoutError
    | errors.ModelRequestRejectedError
]

# An error inside a stream comes after the status 200, so its code or type must stand in for a status.
_STATUS_BY_NAME = {
    "invalid_request_error": 400,
    "context_length_exceeded": 400,
    "authentication_error": 401,
    "invalid_api_key": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "model_not_found": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "too_many_requests": 429,
    "api_error": 500,
    "server_error": 500,
    "service_unavailable": 503,
    "service_unavailable_error": 503,
    "server_is_overloaded": 503,
    "timeout_error": 504,
    "overloaded": 529,
    "overloaded_error": 529,
}
_CATEGORY_BY_STATUS: dict[int, ErrorCategory] = {
    400: errors.ModelRequestRejectedError,
    401: errors.ModelAuthenticationError,
    402: errors.ModelQuotaExceededError,
    403: errors.ModelAuthenticationError,
    404: errors.ModelNotFoundError,
    408: errors.ModelTimeoutError,
    413: errors.ModelRequestRejectedError,
    422: errors.ModelRequestRejectedError,
    429: errors.ModelRateLimitError,
    503: errors.ModelUnavailableError,
    529: errors.ModelOverloadedError,
}
# These two come as a 400 or a 429, and only their codes and words tell them from others.
_OUT_OF_CREDIT = re.compile(
    r"insufficient_quota|billing_hard_limit|credit.balance.(is too low|exhausted)|(spend|usage)_limit_"
    r"|reached your specified .*usage limits",
    re.IGNORECASE,
)
_CONTEXT_FULL = re.compile(
    r"context_length_exceeded|prompt is too long|max(imum)? context length|reduce the length of the messages",
    re.IGNORECASE,
)
_NEVER_CONNECTED = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)


@contextmanager
def translating_errors(sdk: ModuleType, model_name: str) -> Iterator[None]:
    """Raise a `ModelAPIError` in place of an error of `sdk`, which is the module `anthropic` or `openai`."""
    try:
        yield
    except sdk.APIStatusError as error:
        raise reported_error(model_name, error.body, error.status_code, dict(error.response.headers)) from error
    except (sdk.APIConnectionError, httpx2.TransportError) as error:
        cause = error if isinstance(error, httpx2.TransportError) else error.__cause__
        message = str(error) or "The connection broke."
        if isinstance(cause, _NEVER_CONNECTED):
            raise errors.ModelConnectionError(model_name, message, phase="connect") from error
        raise errors.ModelConnectionError(model_name, message, phase="read") from error  # The provider may bill it.
    except sdk.APIError as error:
        raise reported_error(model_name, error.body) from error


def reported_error(
    model_name: str, body: object, status: int = 200, headers: Mapping[str, str] | None = None
) -> errors.ModelAPIError:
    """Make the error for what a provider reported. With the status 200, it did so inside a stream."""
    fields = error_fields(body)
    code, kind = (str(fields[name]) if fields.get(name) else None for name in ("code", "type"))
    in_stream = status < 400
    if in_stream:
        status = _status_named_by(code) or _status_named_by(kind) or status
    category = _category(status, str(body))
    if category is None and status < 400:
        message = str(fields.get("message") or body)
        return errors.ModelAPIError(model_name, message, body=body, provider_error_code=code, in_stream=True)
    return errors.ModelHTTPError.for_category(
        category,
        status_code=status,
        model_name=model_name,
        body=body,
        headers=headers,
        provider_error_code=code,
        provider_error_type=kind,
        in_stream=in_stream,
    )


def error_fields(body: object) -> Mapping[str, object]:
    """Return the object that holds an error's message. Anthropic's client leaves it wrapped in `error`."""
    if not isinstance(body, dict):
        return {}
    inner = body.get("error")
    return inner if isinstance(inner, dict) else body


def _status_named_by(name: str | None) -> int | None:
    if name and re.fullmatch(r"[45]\d\d", name):  # Gateways such as OpenRouter give the status as the code.
        return int(name)
    return _STATUS_BY_NAME.get(name or "")


def _category(status: int, text: str) -> ErrorCategory | None:
    if _OUT_OF_CREDIT.search(text):
        return errors.ModelQuotaExceededError
    if _CONTEXT_FULL.search(text):
        return errors.ModelContextWindowExceededError
    if status in _CATEGORY_BY_STATUS:
        return _CATEGORY_BY_STATUS[status]
    return errors.ModelServerError if status >= 500 else None
