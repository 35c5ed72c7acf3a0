"""What every API call passes through: headers, credentials, quota, faults, ETags and the log."""

import hashlib
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from bot.demo.github.auth import Actor, Level
from bot.demo.github.call import NEW_VERSION, OLD_VERSION, Call, Endpoint
from bot.demo.github.errors import ApiError
from bot.demo.github.faults import Mishap
from bot.demo.github.git import GitError
from bot.demo.github.site import Site

HOUR = 3600


@dataclass(frozen=True)
class LoggedRequest:
    method: str
    path: str
    actor: str | None
    status: int


class Gateway:
    def __init__(self, site: Site) -> None:
        self.log: list[LoggedRequest] = []
        self._site = site
        self._started = int(time.time())
        self._used: Counter[int] = Counter()  # The App's calls, by the time at which their hour ends.

    def routes(self, endpoints: Iterable[Endpoint]) -> list[Route]:
        known = [Route(each.path, partial(self._serve, each), methods=[each.method]) for each in endpoints]
        methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
        return [*known, Route("/api/{rest:path}", partial(self._serve, None), methods=methods)]

    async def _serve(self, endpoint: Endpoint | None, request: Request) -> Response:
        response = await run_in_threadpool(self._answer, endpoint, request, await request.body())
        self._site.webhooks.dispatch()
        return response

    def _answer(self, endpoint: Endpoint | None, request: Request, content: bytes) -> Response:
        actor, path = Actor("anonymous"), request.scope["path"].removeprefix("/api/v3")
        with self._site.lock:
            try:
                _check_headers(request)
                actor = self._site.authenticate(request.headers.get("authorization"))
                mishap = self._mishap(request.method, path) if actor.is_app else None
                response = _conditional(request, _run(endpoint, Call(self._site, actor, request, content)))
                if mishap is Mishap.BAD_GATEWAY_AFTER:
                    raise ApiError(502, "Server Error")
            except ApiError as error:
                response = JSONResponse(error.body, error.status, error.headers)
            if actor.is_app:
                self._charge(response)
            login = actor.user.login if actor.user else None
            self.log.append(LoggedRequest(request.method, path, login, response.status_code))
        return response

    def _mishap(self, method: str, path: str) -> Mishap | None:
        """Raises the faults that come before the work, and returns the one that comes after."""
        if self._used[self._reset] >= self._site.faults.hourly_quota:
            raise ApiError(403, "API rate limit exceeded for installation.")
        mishap = self._site.faults.for_call(method, path)
        if mishap is Mishap.SECONDARY_LIMIT:
            raise ApiError(403, "You have exceeded a secondary rate limit. Please wait a few minutes and try again.")
        if mishap is Mishap.BAD_GATEWAY_BEFORE:
            raise ApiError(502, "Server Error")
        return mishap

    @property
    def _reset(self) -> int:
        return self._started + HOUR * (1 + (int(time.time()) - self._started) // HOUR)

    def _charge(self, response: Response) -> None:
        limit, reset = self._site.faults.hourly_quota, self._reset
        used = self._used[reset] = min(limit, self._used[reset] + (response.status_code != 304))
        quota = {"limit": limit, "used": used, "remaining": limit - used, "reset": reset, "resource": "core"}
        response.headers.update({f"x-ratelimit-{name}": str(value) for name, value in quota.items()})


def _check_headers(request: Request) -> None:
    if not request.headers.get("user-agent"):
        raise ApiError(403, "Request forbidden by administrative rules. Please send a User-Agent header.")
    version = request.headers.get("x-github-api-version", OLD_VERSION)
    if version not in {OLD_VERSION, NEW_VERSION}:
        raise ApiError(400, f"The API version {version} is not supported. Use {OLD_VERSION} or {NEW_VERSION}.")


def _run(endpoint: Endpoint | None, call: Call) -> Response:
    if endpoint is None:
        raise ApiError(404, "Not Found")
    if endpoint.permission != "jwt":
        repository = call.repository if "repo" in call.request.path_params else None
        level: Level = "read" if endpoint.method == "GET" else "write"
        call.actor.authorize(repository, endpoint.permission, level, endpoint.role)
    elif call.actor.kind != "app":
        raise ApiError(401, "A JSON web token could not be decoded")
    try:
        return endpoint.handler(call)
    except GitError as error:
        raise ApiError(422, str(error)) from error


def _conditional(request: Request, response: Response) -> Response:
    if request.method != "GET":
        return response
    digest = hashlib.sha256(response.body).hexdigest()
    if f'"{digest}"' in request.headers.get("if-none-match", ""):
        response = Response(status_code=304)
    # A client with an HTTP cache really does serve a minute-old answer from GitHub.
    response.headers.update(
        {"ETag": f'W/"{digest}"', "Cache-Control": "private, max-age=60", "Vary": "Accept, Authorization"}
    )
    return response
