"""Git LFS's batch API. As on GitHub, the contents are at signed addresses."""

import hashlib
import hmac
import secrets
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from bot.demo.github.errors import ApiError
from bot.demo.github.site import Site
from bot.demo.github.state import RepositoryRecord
from stages.toolkit.base.json_object import Json

JSON = "application/vnd.git-lfs+json"


class _RequestedObject(BaseModel):
    oid: str = Field(pattern=r"^[0-9a-f]{64}$")
    size: int = Field(ge=0)


class _BatchRequest(BaseModel):
    operation: Literal["download", "upload"]
    objects: list[_RequestedObject] = Field(max_length=100)


def stored_at(repository: RepositoryRecord, oid: str) -> Path:
    return repository.git.path / "lfs" / oid


class Lfs:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._key = secrets.token_bytes()

    def routes(self) -> list[Route]:
        return [
            Route("/{owner}/{repo}.git/info/lfs/{action:path}", self._serve, methods=["POST"]),
            Route("/_lfs/{owner}/{repo}/{oid}", self._transfer, methods=["GET", "PUT"]),
        ]

    def _repository(self, request: Request) -> RepositoryRecord:
        return self._site.repository("{owner}/{repo}".format(**request.path_params))

    async def _serve(self, request: Request) -> Response:
        try:
            return JSONResponse(self._answer(request, await request.body()), media_type=JSON)
        except ValidationError:
            return JSONResponse({"message": "Validation failed"}, 422, media_type=JSON)
        except ApiError as error:
            challenge = {"LFS-Authenticate": 'Basic realm="GitHub"'}
            return JSONResponse({"message": str(error)}, error.status, challenge, media_type=JSON)

    def _answer(self, request: Request, body: bytes) -> Json:
        actor, repository = self._site.authenticate(request.headers.get("authorization")), self._repository(request)
        action = request.path_params["action"]
        if JSON not in request.headers.get("accept", ""):
            raise ApiError(406, "Not Acceptable")
        if repository.private and actor.user is None:
            raise ApiError(401, "Requires authentication")
        if action == "verify":
            actor.authorize(repository, "contents", "write", "write")
            if not stored_at(repository, _RequestedObject.model_validate_json(body).oid).exists():
                raise ApiError(404, "Object does not exist on the server")
            return {}
        if action != "objects/batch":
            raise ApiError(404, "Not Found")
        batch = _BatchRequest.model_validate_json(body)
        actor.authorize(repository, "contents", "write" if batch.operation == "upload" else "read", "write")
        if failure := self._site.faults.for_call("POST", f"/lfs/{batch.operation}"):
            raise failure.error
        if batch.operation == "upload" and self._site.faults.lfs_is_full:
            raise ApiError(403, "This repository exceeded its LFS budget.")
        return {"objects": [self._offer(repository, batch.operation, wanted) for wanted in batch.objects]}

    def _offer(self, repository: RepositoryRecord, operation: str, wanted: _RequestedObject) -> Json:
        is_held, method = stored_at(repository, wanted.oid).exists(), "GET" if operation == "download" else "PUT"
        path = f"/_lfs/{repository.full_name}/{wanted.oid}"
        signed = {"href": f"{self._site.origin.url}{path}?signature={self._signature(method, path)}"}
        if operation == "upload":
            verify = {"href": f"{repository.html_url}.git/info/lfs/verify"}
            return wanted.model_dump() | ({} if is_held else {"actions": {"upload": signed, "verify": verify}})
        if is_held:
            return wanted.model_dump() | {"authenticated": True, "actions": {"download": signed}}
        return wanted.model_dump() | {"error": {"code": 404, "message": "Object does not exist on the server"}}

    def _signature(self, method: str, path: str) -> str:
        return hmac.digest(self._key, f"{method} {path}".encode(), "sha256").hex()

    async def _transfer(self, request: Request) -> Response:
        if request.query_params.get("signature") != self._signature(request.method, request.url.path):
            return Response(status_code=403)
        file = stored_at(self._repository(request), request.path_params["oid"])
        if request.method == "GET":
            return Response(status_code=400) if "authorization" in request.headers else FileResponse(file)
        if hashlib.sha256(content := await request.body()).hexdigest() != file.name:
            return Response(status_code=422)
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(content)
        return Response()
