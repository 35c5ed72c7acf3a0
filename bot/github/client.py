"""GitHub's API as the App, in plain JSON. githubkit's generated models are never loaded: they cost 70 MB."""

import asyncio
import builtins
import re
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Self
from urllib.parse import quote, urlsplit

import httpx
from githubkit import AppAuthStrategy, UnauthAuthStrategy
from redis.asyncio import Redis

from bot.github.errors import GitHubError, GitHubRefused, GitHubUnavailable, error_of, wait_for_quota
from bot.github.pacing import Pacer
from bot.github.transport import Transport, json_of
from bot.settings import Settings

__all__ = [
    "WRITERS",
    "GitHubApp",
    "GitHubError",
    "GitHubRefused",
    "GitHubUnavailable",
    "Identity",
    "RepoClient",
    "segment",
]

Permission = Literal["admin", "write", "read", "none"]
WRITERS = ("admin", "write")

_PERMISSIONS: dict[str, Permission] = {"admin": "admin", "write": "write", "read": "read"}
_GRAPHQL_STATUS = {"NOT_FOUND": 404, "FORBIDDEN": 403}
_TOKEN_MARGIN_SECONDS = 600  # enough for a slow clone or push


def segment(text: str) -> str:
    """Escape one part of a path, such as a label's name."""
    return text.replace(".", "%2E") if text in (".", "..") else quote(text, safe="")


@dataclass(frozen=True)
class Identity:
    slug: str
    login: str
    email: str


class GitHubApp:
    """Use it in the task that entered it, or in tasks started from there: they share its connections."""

    def __init__(self, settings: Settings, redis: Redis) -> None:
        self._settings, self._redis = settings, redis
        auth = AppAuthStrategy(settings.app_id, settings.private_key.get_secret_value())
        self._as_app = Transport(settings.api_url, auth)
        self._with_token = Transport(settings.api_url, UnauthAuthStrategy())
        self._connections = AsyncExitStack()
        self._identity: Identity | None = None
        self._tokens: dict[tuple[int, int], _Token] = {}
        self._pacers: dict[int, Pacer] = {}

    async def __aenter__(self) -> Self:
        for transport in (self._as_app, self._with_token):
            await self._connections.enter_async_context(transport.github)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._connections.aclose()

    async def identity(self) -> Identity:
        if self._identity is None:
            slug = json_of(await self._as_app.send("GET", "app", repeatable=True))["slug"]
            login = mailbox = f"{slug}[bot]"
            # The id only links commits to the App's picture, so do without it where GitHub will not tell a stranger.
            with suppress(GitHubError):
                user = json_of(await self._with_token.send("GET", f"users/{segment(login)}", repeatable=True))
                mailbox = f"{user['id']}+{login}"
            host = urlsplit(self._settings.github_url).hostname
            self._identity = Identity(slug, login, f"{mailbox}@users.noreply.{host}")
        return self._identity

    def repository(self, installation_id: int, repository_id: int, full_name: str) -> "RepoClient":
        key = (installation_id, repository_id)
        token = self._tokens.setdefault(key, _Token(self._as_app, *key))
        if self._settings.pacing and installation_id not in self._pacers:
            self._pacers[installation_id] = Pacer(self._redis, installation_id)
        pacer = self._pacers.get(installation_id)
        return RepoClient(full_name, self._settings.graphql_url, self._with_token, token, pacer)


class _Token:
    """An installation token for one repository. githubkit's own cache keeps a token that GitHub has refused."""

    def __init__(self, as_app: Transport, installation_id: int, repository_id: int) -> None:
        self._as_app = as_app
        self._path = f"app/installations/{installation_id}/access_tokens"
        self._scope = {"repository_ids": [repository_id]}
        self._minting = asyncio.Lock()
        self._value, self._expires = "", 0.0

    async def get(self, refused: str | None = None) -> str:
        async with self._minting:
            if self._value == refused or self._expires - time.time() < _TOKEN_MARGIN_SECONDS:
                try:
                    minted = json_of(await self._as_app.send("POST", self._path, self._scope, repeatable=True))
                except GitHubRefused as error:  # as a 404, it would pass for a missing issue or file
                    advice = "Check ARCUS_APP_ID and the key, and that the App is installed on the repository."
                    raise GitHubRefused(401, f"No token ({error.status}, {error.message}). {advice}") from None
                self._value, self._expires = minted["token"], datetime.fromisoformat(minted["expires_at"]).timestamp()
            return self._value


class RepoClient:
    """Paths are relative to the repository, as in "issues/3/comments"; "" is the repository itself."""

    def __init__(
        self, full_name: str, graphql_url: str, transport: Transport, token: _Token, pacer: Pacer | None
    ) -> None:
        self.full_name = full_name
        self._graphql_url, self._transport, self._token, self._pacer = graphql_url, transport, token, pacer

    async def get(self, path: str, /, **params: Any) -> Any:
        return json_of(await self._call("GET", self._url(path, params)))

    async def get_or_none(self, path: str, /, **params: Any) -> Any:
        try:
            return await self.get(path, **params)
        except GitHubRefused as error:
            if error.status in (404, 410):
                return None
            raise

    async def list(self, path: str, /, key: str | None = None, **params: Any) -> builtins.list[Any]:
        """Every page. `key` names the list where GitHub wraps it in an object, as with "check_runs"."""
        items: builtins.list[Any] = []
        url: str | None = self._url(path, {"per_page": 100} | params)
        while url:
            response = await self._call("GET", url)
            items += json_of(response)[key] if key else json_of(response)
            url = response.links.get("next", {}).get("url")
        return items

    async def download(self, path: str) -> AsyncIterator[bytes]:
        """In pieces, from wherever GitHub redirects to. httpx sends the token to no other host."""
        config, headers = self._transport.github.config, {"Authorization": f"Bearer {await self.token()}"}
        try:
            async with (
                httpx.AsyncClient(base_url=config.base_url, timeout=config.timeout, follow_redirects=True) as http,
                http.stream("GET", self._url(path, {}), headers=headers) as response,
            ):
                if response.is_error:
                    await response.aread()
                    raise error_of(response)
                async for chunk in response.aiter_bytes():
                    yield chunk
        except httpx.RequestError as error:
            raise GitHubUnavailable(0, str(error) or type(error).__name__) from error

    async def write(self, method: str, path: str, body: object = None) -> Any:
        """Sent once. After GitHubUnavailable it may or may not have landed."""
        return json_of(await self._call(method.upper(), self._url(path, {}), body, writes=True))

    async def graphql(self, query: str, /, **variables: Any) -> Any:
        """The answer's `data`."""
        writes = re.search(r"^\s*mutation\b", query, re.MULTILINE) is not None
        response = await self._call("POST", self._graphql_url, {"query": query, "variables": variables}, writes=writes)
        answer = json_of(response)
        if errors := answer.get("errors"):
            kind, message = errors[0].get("type"), "; ".join(error["message"] for error in errors)
            if kind in ("RATE_LIMITED", "RATE_LIMIT"):
                raise GitHubUnavailable(429, message, wait_for_quota(response.headers))
            if message.startswith("Something went wrong"):
                raise GitHubUnavailable(502, message)
            raise GitHubRefused(_GRAPHQL_STATUS.get(kind, 422), message)
        return answer["data"]

    async def token(self) -> str:
        """For git, which cannot ask for another: GitHub has just accepted it, and it has minutes left."""
        await self.get("")
        return await self._token.get()

    async def permission(self, login: str) -> Permission:
        answer = await self.get_or_none(f"collaborators/{segment(login)}/permission")
        return _PERMISSIONS.get(answer["permission"], "none") if answer else "none"

    def _url(self, path: str, params: dict[str, Any]) -> str:
        query = httpx.QueryParams({name: value for name, value in params.items() if value is not None})
        return f"repos/{self.full_name}/{path.lstrip('/')}".rstrip("/") + (f"?{query}" if query else "")

    async def _call(self, method: str, url: str, body: object = None, *, writes: bool = False) -> httpx.Response:
        if self._pacer is None:
            return await self._send(method, url, body, writes)
        api = "graphql" if url == self._graphql_url else "rest"  # each has a quota of its own
        if writes:
            await self._pacer.wait_for_turn(urgent=url.endswith("/reactions"))
        await self._pacer.refuse_if_held(api)
        try:
            return await self._send(method, url, body, writes)
        except GitHubUnavailable as error:
            if error.rate_limited:
                await self._pacer.hold(api, error.retry_after)
            raise

    async def _send(self, method: str, url: str, body: object, writes: bool) -> httpx.Response:
        token = await self._token.get()
        try:
            return await self._transport.send(method, url, body, token=token, repeatable=not writes)
        except GitHubRefused as error:
            if error.status != 401:
                raise
        token = await self._token.get(refused=token)
        return await self._transport.send(method, url, body, token=token, repeatable=not writes)
