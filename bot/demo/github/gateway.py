"""What every API call passes through: headers, credentials, quota, faults, ETags and the log."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from bot.demo.github.auth import Caller, Level
from bot.demo.github.call import NEW_VERSION, OLD_VERSION, Call, Endpoint
from bot.demo.github.errors import ApiError
from bot.demo.github.faults import Faults
from bot.demo.github.limits import Limits
from bot.demo.github.site import Site
from stages.toolkit.git.process import GitError


@dataclass(frozen=True)
class LoggedRequest:
    method: str
    path: str
    actor: str | None
    status: int
    writes: bool  # which a GraphQL query does not, though it is a POST


class Gateway:
    def __init__(self, site: Site) -> None:
        self.log: list[LoggedRequest] = []
        self._site = site
        self._limits = Limits(site.faults)

    def routes(self, endpoints: Iterable[Endpoint]) -> list[Route]:
        known = [Route(each.path, partial(self._serve, each), methods=[each.method]) for each in endpoints]
        methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
        return [*known, Route("/api/{rest:path}", partial(self._serve, None), methods=methods)]

    async def _serve(self, endpoint: Endpoint | None, request: Request) -> Response:
        response = await run_in_threadpool(self._answer, endpoint, request, await request.body())
        self._site.webhooks.dispatch()
        return response

    def _answer(self, endpoint: Endpoint | None, request: Request, content: bytes) -> Response:
        actor, path, faults = Caller("anonymous"), request.scope["path"].removeprefix("/api/v3"), self._site.faults
        resource = "graphql" if path == "/api/graphql" else "core"
        writes = b"mutation" in content if resource == "graphql" else request.method != "GET"
        with self._site.lock:
            try:
                _check_headers(request, faults)
                actor = self._site.authenticate(request.headers.get("authorization"))
                self._limits.admit(actor, resource, writes=writes)
                failure = faults.for_call(request.method, path) if actor.is_app else None
                if failure is None or failure.landed:
                    response = _conditional(request, _run(endpoint, Call(self._site, actor, request, content)))
                if failure:
                    raise failure.error
            except ApiError as error:
                response = JSONResponse(error.body, error.status, error.headers)
            self._limits.charge(actor, resource, response)
            login = actor.user.login if actor.user else None
            self.log.append(LoggedRequest(request.method, path, login, response.status_code, writes))
        return response


def _check_headers(request: Request, faults: Faults) -> None:
    if not request.headers.get("user-agent"):
        raise ApiError(403, "Request forbidden by administrative rules. Please send a User-Agent header.")
    known = [OLD_VERSION] if faults.enterprise_server else [OLD_VERSION, NEW_VERSION]
    if (version := request.headers.get("x-github-api-version", OLD_VERSION)) not in known:
        raise ApiError(400, f"The API version {version} is not supported. Use {' or '.join(known)}.")
    if faults.enterprise_server and "authorization" not in request.headers:
        raise ApiError(401, "Must authenticate to access this API.")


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
