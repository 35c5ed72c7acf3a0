"""The public endpoint. It verifies a delivery, stores it and answers; nothing else happens in this process."""

import asyncio
import hmac
import time
from urllib.parse import parse_qs

import orjson
import structlog
from redis.asyncio import Redis
from redis.exceptions import RedisError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from bot.inbox import InboxWriter
from bot.webhooks import Malformed, trim

log = structlog.get_logger()

MAX_BODY_BYTES = 25 * 1024 * 1024  # GitHub sends nothing larger


def create_app(webhook_secret: str, redis: Redis) -> Starlette:
    key = webhook_secret.encode()
    inbox = InboxWriter(redis)

    async def webhook(request: Request) -> Response:
        body = await _read(request)
        signature = f"sha256={hmac.digest(key, body, 'sha256').hex()}"
        if not hmac.compare_digest(signature.encode(), request.headers.get("x-hub-signature-256", "").encode()):
            raise HTTPException(401, "The signature is missing or wrong. Give the App ARCUS_WEBHOOK_SECRET as secret.")
        try:
            event = trim(request.headers["x-github-event"], _decode(body), received_at=time.time())
        except KeyError:
            raise HTTPException(400, "The X-GitHub-Event header is missing.") from None
        except Malformed as error:
            raise HTTPException(400, str(error)) from None
        if event is None:
            return PlainTextResponse("Ignored.", 202)
        try:
            await inbox.add(request.headers.get("x-github-delivery") or signature, event)
        except (RedisError, TimeoutError) as error:
            log.error("delivery not stored", cause=repr(error))
            raise HTTPException(503, "Redis is unavailable, so nothing was stored. Redeliver this later.") from None
        return PlainTextResponse("Queued.", 202)

    async def healthz(_: Request) -> Response:
        try:
            async with asyncio.timeout(4):
                await redis.ping()
        except (RedisError, TimeoutError):
            raise HTTPException(503, "Redis is unavailable.") from None
        return PlainTextResponse("ok")

    return Starlette(routes=[Route("/webhook", webhook, methods=["POST"]), Route("/healthz", healthz)])


async def _read(request: Request) -> bytearray:
    declared = int(request.headers.get("content-length", 0))
    body = bytearray()
    try:
        if declared <= MAX_BODY_BYTES:
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    break
    except ClientDisconnect:
        raise HTTPException(400, "The body is incomplete.") from None
    if max(declared, len(body)) > MAX_BODY_BYTES:
        raise HTTPException(413, f"The body is larger than {MAX_BODY_BYTES // 2**20} MB.")
    return body


def _decode(body: bytearray) -> object:
    try:
        return orjson.loads(parse_qs(body.decode())["payload"][0] if body.startswith(b"payload=") else body)
    except (ValueError, KeyError):
        raise Malformed("The body is neither JSON nor a form with JSON in `payload`.") from None
