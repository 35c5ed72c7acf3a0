"""The errors that GitHub answers with."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")

MAX_BODY_CHARACTERS = 65_536
MAX_TITLE_CHARACTERS = 256


class ApiError(Exception):
    def __init__(
        self, status: int, message: str, errors: Sequence[object] = (), headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers
        self.body: dict[str, object] = {"message": message, "status": str(status)}
        if errors:
            self.body["errors"] = errors


def invalid(resource: str, message: str, *, code: str = "custom", **details: str) -> ApiError:
    return ApiError(422, "Validation Failed", [{"resource": resource, "code": code, "message": message, **details}])


def found(value: T | None, message: str = "Not Found") -> T:
    if value is None:
        raise ApiError(404, message)
    return value


def check_text(resource: str, fields: Mapping[str, object], *, required: str = "") -> None:
    """Refuses a title or body that is too long, and a blank value of the `required` field."""
    if required in fields and not str(fields[required] or "").strip():
        raise invalid(resource, f"{required.title()} cannot be blank", code="missing_field", field=required)
    for name, limit in (("title", MAX_TITLE_CHARACTERS), ("body", MAX_BODY_CHARACTERS)):
        if len(str(fields.get(name) or "")) > limit:
            raise invalid(resource, f"{name.title()} is too long (maximum is {limit} characters)", field=name)
