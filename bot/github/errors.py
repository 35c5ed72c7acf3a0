"""How a call to GitHub fails: for now, or for good."""

import time
from typing import Any

import httpx


class GitHubError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"GitHub answered {status}: {message}" if status else f"GitHub did not answer: {message}")
        self.status = status  # 0 if there was no answer
        self.message = message


class GitHubUnavailable(GitHubError):
    """Try again after `retry_after` seconds. A write may have landed all the same, so look before repeating it."""

    def __init__(self, status: int, message: str, retry_after: float = 2) -> None:
        super().__init__(status, message)
        self.retry_after = retry_after

    @property
    def rate_limited(self) -> bool:
        return self.status in (403, 429)


class GitHubRefused(GitHubError):
    """Trying again will not help."""


def error_of(response: httpx.Response) -> GitHubError:
    status, message = response.status_code, _message(response)
    spent = response.headers.get("x-ratelimit-remaining") == "0"
    asked_to_wait = spent or "retry-after" in response.headers or "rate limit" in message.lower()
    if status == 429 or (status == 403 and asked_to_wait):
        return GitHubUnavailable(status, message, wait_for_quota(response.headers))
    if status >= 500 or status == 408:
        return GitHubUnavailable(status, message)
    if status == 403 and (needed := response.headers.get("x-accepted-github-permissions")):
        message += f" (the App needs the permission {needed})"
    return GitHubRefused(status, message)


def wait_for_quota(headers: httpx.Headers) -> float:
    if (seconds := headers.get("retry-after", "")).isdigit():
        return float(seconds)
    if headers.get("x-ratelimit-remaining") == "0" and (reset := headers.get("x-ratelimit-reset", "")).isdigit():
        return max(float(reset) - time.time(), 0) + 1
    return 60


def _message(response: httpx.Response) -> str:
    """The message, and the details that tell one 422 from another."""
    try:
        body = response.json()
        return "; ".join([body["message"], *map(_detail, body.get("errors") or ())])
    except (ValueError, KeyError, TypeError):  # a proxy's page, say
        return response.reason_phrase


def _detail(error: Any) -> str:
    if not isinstance(error, dict):
        return str(error)
    return str(error.get("message") or " ".join(str(error[k]) for k in ("resource", "field", "code") if k in error))
