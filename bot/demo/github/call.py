"""One API call as an endpoint sees it, and the table in which endpoints are declared."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from bot.demo.github.auth import Caller
from bot.demo.github.errors import ApiError, found
from bot.demo.github.site import Site
from bot.demo.github.state import Issue, Pull, Record, RepositoryRecord, Role, User, timestamp
from stages.toolkit.base.json_object import Json

T = TypeVar("T")
R = TypeVar("R", bound=Record)

OLD_VERSION, NEW_VERSION = "2022-11-28", "2026-03-10"
PAGE_SIZE, MAX_PAGE_SIZE = 30, 100
_GONE_IN_NEW_VERSION = {"assignee", "merge_commit_sha"}


@dataclass(frozen=True)
class Call:
    site: Site
    actor: Caller
    request: Request
    content: bytes

    def __getitem__(self, name: str) -> Any:
        return self.request.path_params[name]

    @property
    def user(self) -> User:
        if self.actor.user is None:
            raise ApiError(401, "Requires authentication")
        return self.actor.user

    @property
    def repository(self) -> RepositoryRecord:
        name = f"{self['owner']}/{self['repo']}"
        repository = self.site.repository(name)
        if repository.full_name.lower() != name.lower():
            moved = str(self.request.url).replace(f"/repos/{name}", f"/repos/{repository.full_name}", 1)
            raise ApiError(301 if self.request.method == "GET" else 307, "Moved", headers={"Location": moved})
        return repository

    @property
    def issue(self) -> Issue:
        moved = self.repository.transferred.get(self["number"])
        if moved and self.request.method == "GET" and not moved.repository.private:
            rest = self.request.url.path.partition(f"/issues/{self['number']}")[2]
            raise ApiError(301, "Moved Permanently", headers={"Location": moved.api_url + rest})
        return found(self.repository.issues.get(self["number"]))

    @property
    def pull(self) -> Pull:
        return found(self.issue.pull)

    def holds(self, repository: RepositoryRecord, role: Role) -> bool:
        """Whether the caller has this role. An installation has none: its permissions were checked earlier."""
        return self.actor.is_app or repository.grants(self.user, role)

    def require_author_or(self, role: Role, author: User) -> None:
        if self.user is not author and not self.holds(self.repository, role):
            raise ApiError(403, f"Must be the author or have {role} access to {self.repository.full_name}.")

    def query(self, name: str, default: str = "") -> str:
        return self.request.query_params.get(name) or default

    def accepts(self, media_type: str) -> bool:
        return f".{media_type}" in self.request.headers.get("accept", "")

    def with_html(self, post: Json) -> Json:
        return post | {"body_html": self.site.attachments.html(post["body"])} if self.accepts("full") else post

    def json(self) -> Any:
        try:
            return json.loads(self.content or b"{}")
        except (ValueError, RecursionError) as error:
            raise ApiError(400, "Problems parsing JSON") from error

    def body(self, model: type[BaseModel]) -> Json:
        """The request's fields, once the model generated from GitHub's description has accepted them."""
        return validated(model, self.json())

    def since(self, records: Sequence[R]) -> list[R]:
        try:
            start = timestamp(datetime.fromisoformat(self.query("since", "1970-01-01T00:00:00Z")))
        except (ValueError, OverflowError) as error:
            raise ApiError(422, "The since parameter needs to be in ISO 8601 format: YYYY-MM-DDTHH:MM:SSZ") from error
        return [record for record in records if record.updated_at >= start]

    def ordered(self, records: Sequence[R], direction: str) -> list[R]:
        by_update = self.query("sort") == "updated"
        return sorted(
            records,
            key=lambda record: (record.updated_at if by_update else "", record.id),
            reverse=self.query("direction", direction) == "desc",
        )

    def reply(self, shape: Json, status: int = 200) -> Response:
        return JSONResponse(self._in_version(shape), status)

    def page(
        self, items: Sequence[T], shape: Callable[[T], Json], key: str | None = None, about: Json | None = None
    ) -> Response:
        size, number = min(self._number("per_page", PAGE_SIZE), MAX_PAGE_SIZE), self._number("page", 1)
        shapes = [self._in_version(shape(item)) for item in items[(number - 1) * size : number * size]]
        last = math.ceil(len(items) / size)
        pages = {"next": number + 1, "last": last} if number < last else {}
        pages |= {"prev": number - 1, "first": 1} if number > 1 else {}
        url = self.request.url
        links = ", ".join(f'<{url.include_query_params(page=page)}>; rel="{rel}"' for rel, page in pages.items())
        content = {"total_count": len(items), key: shapes, **(about or {})} if key else shapes
        return JSONResponse(content, headers={"Link": links} if links else None)

    def _number(self, name: str, default: int) -> int:
        text = self.query(name)[:9]
        return (int(text) if text.isdecimal() else 0) or default

    def _in_version(self, shape: Json) -> Json:
        if self.request.headers.get("x-github-api-version") != NEW_VERSION:
            return shape
        return {name: value for name, value in shape.items() if name not in _GONE_IN_NEW_VERSION}


def validated(model: type[BaseModel], fields: Any) -> Json:
    try:
        model.model_validate_json(json.dumps(fields), strict=True)
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors()]
        raise ApiError(422, "Invalid request.\n\n" + "\n".join(problems)) from error
    return dict(fields)


Handler = Callable[[Call], Response]


@dataclass(frozen=True)
class Endpoint:
    method: str
    path: str
    handler: Handler
    permission: str
    role: Role


class Endpoints(list[Endpoint]):
    """Endpoints under one prefix that need one permission of an App, or `jwt` for the App's own key."""

    def __init__(self, permission: str, prefix: str = "/api/v3/repos/{owner}/{repo}") -> None:
        super().__init__()
        self._permission = permission
        self._prefix = prefix

    def __call__(self, route: str, role: Role = "write") -> Callable[[Handler], Handler]:
        """Declares `METHOD /path`. To write there, a person needs `role`."""
        method, _, path = route.partition(" ")

        def declare(handler: Handler) -> Handler:
            self.append(Endpoint(method, self._prefix + path, handler, self._permission, role))
            return handler

        return declare
