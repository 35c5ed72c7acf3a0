"""The errors of a call to GitHub: temporary ones, `GitHubUnavailable`, and lasting ones, `GitHubRefused`."""

import time
from typing import Any

import httpx

GONE = (404, 410)  # it was never there, or has been deleted
UNAVAILABLE_SECONDS = 2
UNSTATED_WAIT_SECONDS = 60


class GitHubError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"GitHub answered {status}: {message}" if status else f"GitHub did not answer: {message}")
        self.status = status  # 0 if there was no answer
        self.message = message


class GitHubUnavailable(GitHubError):
    """Try again after `retry_after` seconds. A write may have landed all the same, so look before repeating it."""

    def __init__(self, status: int, message: str, retry_after: float = UNAVAILABLE_SECONDS) -> None:
        super().__init__(status, message)
        self.retry_after = retry_after


class RateLimited(GitHubUnavailable):
    """Nothing was done, because of one of GitHub's limits or of Arcus's own pacing."""

    def __init__(self, status: int, message: str, retry_after: float | None, *, primary: bool = False) -> None:
        super().__init__(status, message, UNSTATED_WAIT_SECONDS if retry_after is None else retry_after)
        self.wait_is_stated = retry_after is not None
        self.primary = primary  # one API's hourly quota. A secondary limit holds for REST and GraphQL alike.


class GitHubRefused(GitHubError):
    """Trying again will not help."""


class NoToken(GitHubRefused):
    """GitHub refused to issue a token. The status is 401, since a 404 would pass for a missing issue or file."""

    def __init__(self, refusal: GitHubRefused) -> None:
        advice = "Check ARCUS_APP_ID and the key, and that the App is installed on the repository."
        super().__init__(401, f"No token ({refusal.status}, {refusal.message}). {advice}")


class tolerating:
    """Like `contextlib.suppress`, for a `GitHubRefused` with one of these statuses."""

    def __init__(self, *statuses: int) -> None:
        self._statuses = statuses

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        return isinstance(error, GitHubRefused) and error.status in self._statuses


def error_of(response: httpx.Response) -> GitHubError:
    """The exception for a failed response."""
    status, message, headers = response.status_code, _message(response), response.headers
    names_a_limit = "rate limit" in message.lower() or "abuse detection" in message.lower()
    if status == 429 or (status == 403 and (names_a_limit or _stated_wait(headers) is not None)):
        return _rate_limit(status, message, headers)
    if status == 422 and "submitted too quickly" in message:  # how some endpoints word a secondary limit
        return RateLimited(status, message, None)
    if status >= 500 or status == 408:
        return GitHubUnavailable(status, message, _retry_after(headers) or UNAVAILABLE_SECONDS)
    if status == 403 and (needed := headers.get("x-accepted-github-permissions")):
        message += f" (the App needs the permission {needed})"
    return GitHubRefused(status, message)


def graphql_error_of(errors: list[Any], headers: httpx.Headers) -> GitHubError:
    """The exception for the `errors` of a GraphQL answer, whose HTTP status is 200."""
    kinds, message = {error.get("type") for error in errors}, "; ".join(error["message"] for error in errors)
    if kinds & {"RATE_LIMITED", "RATE_LIMIT"} or "submitted too quickly" in message:
        return _rate_limit(429, message, headers)
    if kinds & {"INTERNAL", "SERVICE_UNAVAILABLE"} or message.startswith("Something went wrong"):
        return GitHubUnavailable(502, message)
    if "NOT_FOUND" in kinds:
        return GitHubRefused(404, message)
    return GitHubRefused(403 if "FORBIDDEN" in kinds else 422, message)


def until_reset(headers: httpx.Headers) -> float | None:
    """The seconds until the hourly quota is full again."""
    reset = headers.get("x-ratelimit-reset", "")
    return max(int(reset) - time.time(), 0) + 1 if reset.isdecimal() else None


def _rate_limit(status: int, message: str, headers: httpx.Headers) -> RateLimited:
    primary = _quota_is_used_up(headers) and "secondary" not in message.lower()
    return RateLimited(status, message, _stated_wait(headers), primary=primary)


def _quota_is_used_up(headers: httpx.Headers) -> bool:
    return bool(headers.get("x-ratelimit-remaining") == "0")


def _stated_wait(headers: httpx.Headers) -> float | None:
    """The seconds for which GitHub says to wait, if it says."""
    waits = [_retry_after(headers), until_reset(headers) if _quota_is_used_up(headers) else None]
    return max((wait for wait in waits if wait is not None), default=None)


def _retry_after(headers: httpx.Headers) -> float | None:
    seconds = headers.get("retry-after", "")
    return max(float(seconds), 1) if seconds.isdecimal() else None


def _message(response: httpx.Response) -> str:
    """The message, and the details that tell one 422 from another."""
    try:
        body = response.json()
        errors = body.get("errors") or []
        return "; ".join([body["message"], *map(_detail, errors if isinstance(errors, list) else [errors])])
    except (ValueError, KeyError, TypeError, AttributeError):  # a proxy's page, say
        return response.reason_phrase


def _detail(error: Any) -> str:
    if not isinstance(error, dict):
        return str(error)
    parts = [str(error[name]) for name in ("resource", "field", "code") if name in error]
    return str(error.get("message") or " ".join(parts))
