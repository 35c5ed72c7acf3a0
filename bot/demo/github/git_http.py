"""Git over HTTP: authorises the request, judges a push, and leaves the protocol to `git http-backend`."""

import re

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from bot.demo.github.auth import Caller
from bot.demo.github.errors import ApiError
from bot.demo.github.git import NO_COMMIT
from bot.demo.github.pushes import Push, follow, refusal
from bot.demo.github.site import Site
from bot.demo.github.state import RepositoryRecord, User
from stages.toolkit.git.process import GitError

# The verdict is reached in Python. The hook only hands it to git, which tells the client in git's own way.
_PRE_RECEIVE = '#!/bin/sh\ncat >/dev/null\n[ -z "$REFUSAL" ] || { printf "error: %s\\n" "$REFUSAL" >&2; exit 1; }\n'
_COMMAND = re.compile(r"([0-9a-f]{40}) ([0-9a-f]{40}) (refs/[^\0\n]+)")


def read_push(body: bytes) -> tuple[list[tuple[str, str, str]], bytes]:
    """Splits a receive-pack request into its (old, new, ref) commands and its pack."""
    commands, position = [], 0
    while re.fullmatch(rb"(?!000[0-3])[0-9a-f]{4}", size := body[position : position + 4]):
        end = position + int(size, 16)
        if command := _COMMAND.match(body[position + 4 : end].decode(errors="replace")):
            commands.append((command[1], command[2], command[3]))
        position = end
    return commands, body[position + 4 :]


class GitHttp:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._hooks = site.folder / "hooks"
        self._hooks.mkdir(parents=True, exist_ok=True)
        (self._hooks / "pre-receive").write_text(_PRE_RECEIVE)
        (self._hooks / "pre-receive").chmod(0o755)

    def routes(self) -> list[Route]:
        return [
            Route("/{owner}/{repo}/info/refs", self._serve),
            Route("/{owner}/{repo}/git-upload-pack", self._serve, methods=["POST"]),
            Route("/{owner}/{repo}/git-receive-pack", self._serve, methods=["POST"]),
        ]

    async def _serve(self, request: Request) -> Response:
        body = await request.body()
        try:
            return await run_in_threadpool(self._answer, request, body)
        except ApiError as error:
            return PlainTextResponse(str(error), error.status, {"WWW-Authenticate": 'Basic realm="GitHub"'})
        except GitError as error:
            return PlainTextResponse(str(error), 400)
        finally:
            self._site.webhooks.dispatch()

    def _answer(self, request: Request, body: bytes) -> Response:
        owner, name = request.path_params["owner"], request.path_params["repo"]
        actor = self._site.authenticate(request.headers.get("authorization"))
        repository = self._site.repository(f"{owner}/{name.removesuffix('.git')}")
        service = (
            request.url.path.rpartition("/")[2] if request.method == "POST" else request.query_params.get("service")
        )
        _authorize(actor, repository, service)
        failure = self._site.faults.for_call(request.method, f"/{owner}/{name}/{service}") if actor.is_app else None
        if failure and not failure.landed:
            raise failure.error
        if actor.user and service == "git-receive-pack" and request.method == "POST":
            with self._site.lock:
                response = self._receive(repository, actor.user, request, body)
        else:
            response = self._backend(repository, request, body)
        if failure:
            raise failure.error
        return response

    def _receive(self, repository: RepositoryRecord, user: User, request: Request, body: bytes) -> Response:
        commands, pack = read_push(body)
        if pack:
            repository.git.run("unpack-objects", "-q", stdin=pack)  # No ref reaches them unless the push is accepted.
        pushes = [Push(repository, user, ref, old, new) for old, new, ref in commands]
        reasons = [reason for push in pushes if (reason := refusal(self._site, push))]
        response = self._backend(repository, request, body, REFUSAL="\n".join(reasons), REMOTE_USER=user.login)
        refs = repository.git.refs()
        for push in pushes:
            if refs.get(push.ref, NO_COMMIT) == push.new:
                follow(self._site, push)
        return response

    def _backend(self, repository: RepositoryRecord, request: Request, body: bytes, **variables: str) -> Response:
        variables |= {
            "GIT_PROJECT_ROOT": str(repository.git.path),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
            "REQUEST_METHOD": request.method,
            "PATH_INFO": "/" + request.url.path.split("/", 3)[3],
            "QUERY_STRING": request.url.query,
            "CONTENT_TYPE": request.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
        }
        settings = {
            "core.hooksPath": str(self._hooks),
            "http.receivepack": "true",
            "receive.autogc": "false",
            "uploadpack.allowFilter": "true",
            "uploadpack.allowReachableSHA1InWant": "true",
        }
        answer = repository.git.run("http-backend", stdin=body, env=variables, settings=settings)
        head, _, content = answer.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Response(content, int(headers.pop("Status", "200")[:3]), headers)


def _authorize(actor: Caller, repository: RepositoryRecord, service: str | None) -> None:
    if service not in {"git-upload-pack", "git-receive-pack"}:
        raise ApiError(403, "Only git's smart protocol is served.")
    if repository.private and actor.user is None:
        raise ApiError(401, "Requires authentication")  # Git sends its credentials only once it is asked.
    actor.authorize(repository, "contents", "write" if service == "git-receive-pack" else "read", "write")
