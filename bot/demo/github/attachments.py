"""Files attached to a post. A private repository's are served only at the signed address in the post's HTML."""

import secrets
import uuid

from markdown_it import MarkdownIt
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route


class Attachments:
    def __init__(self) -> None:
        self.credentials_seen: list[str] = []  # no download should carry any
        self._files: dict[str, tuple[bytes, bool]] = {}
        self._signature = secrets.token_hex(8)
        self.routes = [
            Route("/user-attachments/assets/{id}", self._redirect),
            Route("/user-attachments/signed/1-{id}.png", self._download),
        ]

    def add(self, content: bytes, *, private: bool) -> str:
        """Store an attachment, and return its path."""
        self._files[key := str(uuid.uuid4())] = content, private
        return f"/user-attachments/assets/{key}"

    def html(self, body: str | None) -> str:
        page: str = MarkdownIt("commonmark").render(body or "")
        for key in self._files:
            page = page.replace(f"/user-attachments/assets/{key}", self._signed(key))
        return page

    def _signed(self, key: str) -> str:
        return f"/user-attachments/signed/1-{key}.png?jwt={self._signature}"

    async def _redirect(self, request: Request) -> Response:
        self.credentials_seen += request.headers.getlist("authorization")
        _, private = self._files.get(key := request.path_params["id"], (b"", True))
        return Response(status_code=404) if private else RedirectResponse(self._signed(key), 302)

    async def _download(self, request: Request) -> Response:
        self.credentials_seen += request.headers.getlist("authorization")
        file = self._files.get(request.path_params["id"])
        if file is None or request.query_params.get("jwt") != self._signature:
            return Response(status_code=404)
        return Response(file[0], media_type="image/png")
