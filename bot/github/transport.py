"""Sends one request through githubkit, with Arcus's own rules for timeouts, retries and redirects."""

import asyncio
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import httpx
from githubkit import BaseAuthStrategy, GitHubCore
from githubkit.cache import MemCacheStrategy
from githubkit.exception import RequestError, RequestFailed

from bot.github.errors import UNAVAILABLE_SECONDS, GitHubRefused, GitHubUnavailable, RateLimited, error_of

_API_VERSION = "2022-11-28"  # every Enterprise Server knows it, and its pull requests have merge_commit_sha
_PAUSES_BETWEEN_READS = (0.2, 1.0)
_MOST_REDIRECTS = 3


@dataclass(frozen=True)
class ApiRequest:
    method: str
    url: str
    body: object = None
    repeatable: bool = False  # safe to send again after a failure, as every GET is
    etag: str | None = None
    accept: str | None = None


class Transport:
    def __init__(self, api_url: str, auth: BaseAuthStrategy) -> None:
        self.github = GitHubCore(
            auth,
            base_url=api_url,
            user_agent=f"Arcus/{version('arcus')}",
            timeout=httpx.Timeout(20, connect=5),  # GitHub itself gives up after ten seconds
            auto_retry=False,  # it would repeat writes, and sleep through rate limits
            follow_redirects=False,  # it would turn a POST into a GET
            http_cache=False,
            cache_strategy=MemCacheStrategy(),  # the default is shared by the whole process
        )

    async def send(self, request: ApiRequest, token: str | None = None) -> httpx.Response:
        """Send the request. A repeatable one is tried up to three times."""
        may_repeat = request.repeatable or request.method == "GET"
        pauses = _PAUSES_BETWEEN_READS if may_repeat else ()
        for pause in pauses:
            try:
                return await self._follow(request, token)
            except GitHubUnavailable as error:
                if isinstance(error, RateLimited) or error.retry_after > UNAVAILABLE_SECONDS:
                    raise
            await asyncio.sleep(pause)
        return await self._follow(request, token)

    async def _follow(self, request: ApiRequest, token: str | None) -> httpx.Response:
        """Send the request, and follow redirects with the same method."""
        url = httpx.URL(request.url)
        for _ in range(_MOST_REDIRECTS + 1):
            response = await self._once(request, url, token)
            if not response.has_redirect_location:
                return response
            url = response.url.join(response.headers["location"])
        raise GitHubRefused(response.status_code, "Too many redirects.")

    async def _once(self, request: ApiRequest, url: httpx.URL, token: str | None) -> httpx.Response:
        api = self.github.config.base_url
        if url.is_absolute_url and (url.scheme, url.netloc) != (api.scheme, api.netloc):
            raise GitHubRefused(302, f"It points to {url.scheme}://{url.host}, not to ARCUS_GITHUB_URL.")
        headers = {"X-GitHub-Api-Version": _API_VERSION}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        if request.etag:
            headers["If-None-Match"] = request.etag
        if request.accept:
            headers["Accept"] = request.accept
        try:
            return (await self.github.arequest(request.method, url, json=request.body, headers=headers)).raw_response
        except RequestFailed as failure:
            raise error_of(failure.response.raw_response) from None
        except RequestError as failure:
            raise GitHubUnavailable(0, str(failure.exc) or type(failure.exc).__name__) from failure


def json_of(response: httpx.Response) -> Any:
    try:
        return response.json() if response.content else None
    except ValueError:
        raise GitHubUnavailable(response.status_code, "The answer is not JSON. Is ARCUS_GITHUB_URL right?") from None
