"""A client for GitHub's API that speaks plain JSON. githubkit's generated models are never loaded: they cost 70 MB."""

import asyncio
import builtins
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Any, Literal, Self
from urllib.parse import quote, urlsplit

import httpx
from githubkit import AppAuthStrategy, UnauthAuthStrategy

from bot.base.settings import Settings
from bot.github.errors import (
    GONE,
    GitHubError,
    GitHubRefused,
    GitHubUnavailable,
    error_of,
    graphql_error_of,
    tolerating,
)
from bot.github.pacing import Pacer, WritePriority
from bot.github.quota import Quota
from bot.github.session import ApiSession, InstallationToken
from bot.github.transport import ApiRequest, Transport, json_of
from bot.store.rate_limits import RateLimits
from bot.store.repositories import InstalledRepository
from stages.toolkit.base.json_object import Json
from stages.toolkit.git.repository import Identity

Permission = Literal["admin", "write", "read", "none"]
WRITERS = ("admin", "write")

_PERMISSIONS: dict[str, Permission] = {"admin": "admin", "write": "write", "read": "read"}
_PAGE = {"per_page": 100}
_ASKED_ONE_BY_ONE = 10  # for more people than this, the list of collaborators is cheaper


def segment(text: str) -> str:
    """Escape one part of a path, such as a label's name."""
    return text.replace(".", "%2E") if text in (".", "..") else quote(text, safe="")


def timestamp(moment: datetime) -> str:
    """A time in the form that GitHub's `since` parameter takes."""
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


@dataclass(frozen=True)
class AppIdentity:
    """The App's bot account."""

    slug: str
    login: str
    email: str

    @property
    def as_author(self) -> Identity:
        return Identity(self.login, self.email)


@dataclass(frozen=True)
class ListPage:
    items: list[Any]
    etag: str | None


class GitHubApp:
    """The App, which makes a client for each repository. Use it in the task that entered it, or in its child tasks.

    Without `rate_limits` it does not space its writes, and tells no other process of a limit.
    """

    def __init__(self, settings: Settings, rate_limits: RateLimits | None) -> None:
        self._settings, self._rate_limits = settings, rate_limits
        auth = AppAuthStrategy(settings.app_id, settings.private_key.get_secret_value())
        self._as_app = Transport(settings.api_url, auth)
        self._with_token = Transport(settings.api_url, UnauthAuthStrategy())
        self._connections = AsyncExitStack()
        self._identity: AppIdentity | None = None
        self._sessions: dict[tuple[int, int | None], ApiSession] = {}
        self._pacers: dict[int, Pacer] = {}

    async def __aenter__(self) -> Self:
        for transport in (self._as_app, self._with_token):
            await self._connections.enter_async_context(transport.github)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._connections.aclose()

    async def get(self, path: str) -> Any:
        """Read with the App's own key, as "app" and "repos/OWNER/NAME/installation" require."""
        return json_of(await self._as_app.send(ApiRequest("GET", path)))

    async def installations(self) -> list[Json]:
        return await _all(_pages(self._as_app.send, _with_query("app/installations", _PAGE)))

    async def repositories(self, installation_id: int) -> list[Json]:
        self._sessions.pop((installation_id, None), None)  # a token may not reach what was added after it was made
        send = self._session(installation_id, None).send
        return await _all(_pages(send, _with_query("installation/repositories", _PAGE), "repositories"))

    async def identity(self) -> AppIdentity:
        if self._identity is None:
            slug = (await self.get("app"))["slug"]
            login = mailbox = f"{slug}[bot]"
            # The id only links commits to the App's picture. Some servers do not give it without a sign-in.
            with suppress(GitHubError):
                user = json_of(await self._with_token.send(ApiRequest("GET", f"users/{segment(login)}")))
                mailbox = f"{user['id']}+{login}"
            host = urlsplit(self._settings.github_url).hostname
            self._identity = AppIdentity(slug, login, f"{mailbox}@users.noreply.{host}")
        return self._identity

    def repository(self, installation_id: int, repository_id: int, full_name: str) -> "RepoClient":
        return RepoClient(full_name, self._settings.graphql_url, self._session(installation_id, repository_id))

    def client(self, installed: InstalledRepository) -> "RepoClient":
        return self.repository(installed.installation_id, installed.repository.id, installed.repository.full_name)

    async def token_to_read(self, full_name: str) -> str | None:
        """A read-only token for a submodule. None unless the operator shares that repository and the App is on it."""
        if not any(fnmatchcase(full_name.lower(), shared) for shared in self._settings.shared_repositories):
            return None
        with suppress(GitHubRefused):
            installation = await self.get(f"repos/{full_name}/installation")
            scope = {"repositories": [full_name.partition("/")[2]], "permissions": {"contents": "read"}}
            return await InstallationToken(self._as_app, installation["id"], scope).get()
        return None

    def _session(self, installation_id: int, repository_id: int | None) -> ApiSession:
        """The session whose token reaches this one repository. With no repository, its token can only list them."""
        key = (installation_id, repository_id)
        if key not in self._sessions:
            scope: Json = {"repository_ids": [repository_id]}
            if repository_id is None:
                scope = {"permissions": {"metadata": "read"}}
            token = InstallationToken(self._as_app, installation_id, scope)
            quota = Quota(self._rate_limits, installation_id) if self._rate_limits else None
            self._sessions[key] = ApiSession(self._with_token, token, quota, self._pacer(installation_id))
        return self._sessions[key]

    def _pacer(self, installation_id: int) -> Pacer | None:
        if self._rate_limits and self._settings.pacing and installation_id not in self._pacers:
            self._pacers[installation_id] = Pacer(self._rate_limits, installation_id)
        return self._pacers.get(installation_id)


class RepoClient:
    """Calls about one repository. Paths are relative to it, as in "issues/3/comments"; "" is the repository itself."""

    def __init__(self, full_name: str, graphql_url: str, session: ApiSession) -> None:
        self.full_name = full_name
        self._graphql_url, self._session = graphql_url, session

    async def get(self, path: str, /, **params: Any) -> Any:
        return json_of(await self._session.send(ApiRequest("GET", self._url(path, params))))

    async def body_html(self, path: str) -> str:
        """An issue's or a comment's text, as GitHub renders it."""
        request = ApiRequest("GET", self._url(path, {}), accept="application/vnd.github.full+json")
        return str(json_of(await self._session.send(request)).get("body_html") or "")

    async def get_or_none(self, path: str, /, **params: Any) -> Any:
        with tolerating(*GONE):
            return await self.get(path, **params)
        return None

    async def branch_tip(self, name: str) -> str | None:
        ref = await self.get_or_none(f"git/ref/heads/{quote(name)}")
        return ref["object"]["sha"] if ref else None

    async def list(self, path: str, /, key: str | None = None, **params: Any) -> builtins.list[Any]:
        """The items of every page. `key` names the list where GitHub wraps it in an object, as with "check_runs"."""
        return await _all(self.pages(path, key, **params))

    def pages(
        self, path: str, /, key: str | None = None, etag: str | None = None, **params: Any
    ) -> AsyncIterator[ListPage]:
        """A list, page by page. There are no pages if the first still has this `etag`, and that costs no quota."""
        return _pages(self._session.send, self._url(path, _PAGE | params), key, etag)

    async def first_page_if_changed(self, path: str, etag: str | None, /, **params: Any) -> ListPage | None:
        """A list's first page, or None if it still has this `etag`."""
        return await anext(self.pages(path, etag=etag, **params), None)

    async def download(self, path: str) -> AsyncIterator[bytes]:
        """Stream a file from wherever GitHub redirects to. httpx sends the token to no other host."""
        config = self._session.transport.github.config
        headers = {"Authorization": f"Bearer {await self.checked_token()}", "User-Agent": config.user_agent}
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

    async def write(
        self, method: str, path: str, body: object = None, priority: WritePriority = WritePriority.NEEDED
    ) -> Any:
        """Send a write, once. After `GitHubUnavailable` it may have landed; after `RateLimited` it has not."""
        return json_of(await self._session.send(ApiRequest(method, self._url(path, {}), body), priority))

    async def graphql(self, query: str, /, **variables: Any) -> Any:
        """Send a GraphQL query or mutation, and return its `data`."""

        def check(response: httpx.Response) -> None:
            if errors := json_of(response).get("errors"):
                raise graphql_error_of(errors, response.headers)

        is_query = re.search(r"^\s*mutation\b", query, re.MULTILINE) is None
        request = ApiRequest("POST", self._graphql_url, {"query": query, "variables": variables}, repeatable=is_query)
        priority = None if is_query else WritePriority.NEEDED
        return json_of(await self._session.send(request, priority, "graphql", check))["data"]

    async def query(self, query: str, /, **variables: Any) -> Any:
        """Send a query that starts at `repository(owner: $owner, name: $name)`, and return that field."""
        owner, name = self.full_name.split("/")
        return (await self.graphql(query, owner=owner, name=name, **variables))["repository"]

    async def token(self) -> str:
        """A token for git. It has minutes left, unless GitHub has revoked it."""
        return await self._session.token.get()

    async def checked_token(self) -> str:
        """A token that GitHub has just accepted."""
        await self.get("")
        return await self.token()

    async def quota_is_low(self) -> bool:
        """Whether optional calls should wait until the hour's quota is reset."""
        quota = self._session.quota
        return quota is not None and await quota.low_for() > 0

    async def permission(self, login: str) -> Permission:
        answer = await self.get_or_none(f"collaborators/{segment(login)}/permission")
        return _PERMISSIONS.get(answer["permission"], "none") if answer else "none"

    async def writers_among(self, logins: Iterable[str]) -> set[str]:
        """Those of these people who can write to the repository."""
        asked = sorted(set(logins))
        if len(asked) > _ASKED_ONE_BY_ONE:
            people = await self.list("collaborators", permission="push")
            return {person["login"] for person in people if person["permissions"]["push"]} & set(asked)
        permissions = await asyncio.gather(*map(self.permission, asked))
        return {login for login, permission in zip(asked, permissions, strict=True) if permission in WRITERS}

    def _url(self, path: str, params: Json) -> str:
        return _with_query(f"repos/{self.full_name}/{path.lstrip('/')}".rstrip("/"), params)


def _with_query(path: str, params: Json) -> str:
    query = httpx.QueryParams({name: value for name, value in params.items() if value is not None})
    return f"{path}?{query}" if query else path


async def _pages(
    send: Callable[[ApiRequest], Awaitable[httpx.Response]], url: str, key: str | None = None, etag: str | None = None
) -> AsyncIterator[ListPage]:
    response = await send(ApiRequest("GET", url, etag=etag))
    while response.status_code != 304:
        body = json_of(response)
        yield ListPage(body[key] if key else body, response.headers.get("etag"))
        if "next" not in response.links:
            return
        response = await send(ApiRequest("GET", response.links["next"]["url"]))


async def _all(pages: AsyncIterator[ListPage]) -> list[Any]:
    return [item async for page in pages for item in page.items]
