import asyncio
import json
from urllib.parse import urlencode

import httpx
import pytest

from bot.base.process.serving import serve_on_loopback
from bot.server.ingress.app import MAX_BODY_BYTES, create_app
from bot.store.connection import connect
from bot.store.inbox import STREAM, InboxWriter
from bot.store.redis_server import private_redis
from handlers.events import parse_event
from tests.support.payloads import commented, payload
from tests.support.service import SECRET, signed


@pytest.fixture
async def http(redis):
    async with (
        serve_on_loopback(create_app(SECRET, InboxWriter(redis))) as url,
        httpx.AsyncClient(base_url=url, trust_env=False) as client,
    ):
        yield client


async def stored(redis):
    return [parse_event(json.loads(fields[b"event"])).body for _, fields in await redis.xrange(STREAM)]


async def test_json_and_form_bodies_are_stored_and_the_rest_is_ignored(http, redis):
    form = urlencode({"payload": json.dumps(commented("a + b & 金"))}).encode()
    deliveries = [
        signed("issue_comment", commented("json"), "1"),
        signed("issue_comment", form, "2"),
        signed("issue_comment", commented(sender="arcus[bot]"), "3"),
        signed("ping", {"zen": "Design for failure."}, "4"),
    ]

    assert [(await http.post("/webhook", **delivery)).status_code for delivery in deliveries] == [202] * 4
    assert await stored(redis) == ["json", "a + b & 金"]


async def test_a_burst_with_repeats_is_stored_once_each(http, redis):
    burst = [signed("issue_comment", commented(str(n % 20)), str(n % 20)) for n in range(60)]

    answers = await asyncio.gather(*(http.post("/webhook", **delivery) for delivery in burst))

    assert {answer.status_code for answer in answers} == {202}
    assert sorted(map(int, await stored(redis))) == list(range(20))


@pytest.mark.parametrize("signature", [None, b"", b"sha256=" + b"0" * 64, b"sha1=abc", "sha256=é".encode()])
async def test_a_bad_signature_gets_401(http, redis, signature):
    delivery = signed("issue_comment", commented())
    del delivery["headers"]["X-Hub-Signature-256"]
    if signature is not None:
        delivery["headers"]["X-Hub-Signature-256"] = signature

    assert (await http.post("/webhook", **delivery)).status_code == 401
    assert await stored(redis) == []


async def test_a_signed_but_malformed_body_gets_400(http):
    shapes = [[], "text", payload("created"), commented() | {"sender": 1}, {"action": "created"}]
    for body in [b"", b"Hello, World!", b"\xff", b"payload=", b"[" * 100_000, *shapes]:
        assert (await http.post("/webhook", **signed("issue_comment", body))).status_code == 400, body


async def test_an_oversized_body_gets_413_whether_or_not_it_declares_its_size(http):
    async def endless():
        for _ in range(MAX_BODY_BYTES // 2**20 + 1):
            yield b" " * 2**20

    assert (await http.post("/webhook", content=b" " * (MAX_BODY_BYTES + 1))).status_code == 413
    assert (await http.post("/webhook", content=endless())).status_code == 413


async def test_a_delivery_that_could_not_be_stored_does_not_count_as_seen(http, redis):
    delivery = signed("issue_comment", commented())
    await redis.config_set("maxmemory", 1)
    assert (await http.post("/webhook", **delivery)).status_code == 503

    await redis.config_set("maxmemory", 0)
    assert (await http.post("/webhook", **delivery)).status_code == 202
    assert await stored(redis) == ["/approve"]


async def test_with_redis_down_both_endpoints_say_503(tmp_path):
    async with httpx.AsyncClient(trust_env=False) as http:
        server = private_redis(tmp_path)
        async with (
            connect(await server.__aenter__()) as redis,
            serve_on_loopback(create_app(SECRET, InboxWriter(redis))) as url,
        ):
            healthy = await http.get(f"{url}/healthz")
            await server.__aexit__(None, None, None)

            assert healthy.status_code == 200
            assert (await http.get(f"{url}/healthz")).status_code == 503
            assert (await http.post(f"{url}/webhook", **signed("issue_comment", commented()))).status_code == 503
