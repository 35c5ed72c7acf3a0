"""The public endpoint. It verifies a delivery, stores it and answers. Other paths go to the dashboard."""

import hmac
import time
from urllib.parse import parse_qs

import orjson
import structlog
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from bot.server.ingress.trimming import Malformed, trim
from bot.store.errors import StoreError
from bot.store.inbox import InboxWriter

log = structlog.get_logger()

MAX_BODY_BYTES = 25 * 1024 * 1024  # GitHub sends nothing larger

_QUEUED = PlainTextResponse("Queued.", 202)
_IGNORED = PlainTextResponse("Ignored.", 202)
_FORGED = PlainTextResponse("The signature is missing or wrong. Give the App ARCUS_WEBHOOK_SECRET as secret.", 401)
_NOT_FOUND = PlainTextResponse("Not Found", 404)
_ONLY_POST = PlainTextResponse("This address takes GitHub's deliveries, by POST.", 405, {"Allow": "POST"})
_TOO_LARGE = PlainTextResponse(f"The body is larger than {MAX_BODY_BYTES // 2**20} MB.", 413)
_HEALTHY = PlainTextResponse("ok")
_UNHEALTHY = PlainTextResponse("Redis is unavailable.", 503)
_NOT_STORED = PlainTextResponse("Redis is unavailable, so nothing was stored. Redeliver this later.", 503)


def create_app(webhook_secret: str, inbox: InboxWriter, pages: ASGIApp | None = None) -> ASGIApp:
    """Make the app. It is plain ASGI, since a framework's routing would be a quarter of a delivery's cost."""
    key = webhook_secret.encode()

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        answer = pages or _NOT_FOUND
        if scope["path"] == "/webhook":
            try:
                answer = await _deliver(key, inbox, scope, receive) if scope["method"] == "POST" else _ONLY_POST
            except Malformed as error:
                answer = PlainTextResponse(str(error), 400)
        elif scope["path"] == "/healthz":
            answer = _HEALTHY if await inbox.is_available() else _UNHEALTHY
        await answer(scope, receive, send)

    return app


async def _deliver(key: bytes, inbox: InboxWriter, scope: Scope, receive: Receive) -> Response:
    headers: dict[bytes, bytes] = dict(scope["headers"])
    if int(headers.get(b"content-length", 0)) > MAX_BODY_BYTES or (body := await _read(receive)) is None:
        return _TOO_LARGE
    signature = b"sha256=" + hmac.digest(key, body, "sha256").hex().encode()
    if not hmac.compare_digest(signature, headers.get(b"x-hub-signature-256", b"")):
        return _FORGED
    if b"x-github-event" not in headers:
        raise Malformed("The X-GitHub-Event header is missing.")
    event = trim(headers[b"x-github-event"].decode("latin-1"), _decode(body), received_at=time.time())
    if event is None:
        return _IGNORED
    del body  # or every delivery that waits for the disk would hold its own
    try:
        await inbox.add((headers.get(b"x-github-delivery") or signature).decode("latin-1"), event)
    except (StoreError, TimeoutError) as error:
        log.error("delivery not stored", cause=repr(error))
        return _NOT_STORED
    return _QUEUED


async def _read(receive: Receive) -> bytes | None:
    """Read the request's body, or return None if it is too large."""
    pieces, size = [], 0
    while (message := await receive())["type"] == "http.request":
        pieces.append(message["body"])
        if (size := size + len(message["body"])) > MAX_BODY_BYTES:
            return None
        if not message["more_body"]:
            return b"".join(pieces)
    raise Malformed("The body is incomplete.")


def _decode(body: bytes) -> object:
    try:
        return orjson.loads(parse_qs(body.decode())["payload"][0] if body.startswith(b"payload=") else body)
    except (ValueError, KeyError):
        raise Malformed("The body is neither JSON nor a form with JSON in `payload`.") from None
