import asyncio
import json
import traceback

import pytest
from starlette.responses import HTMLResponse, JSONResponse

from bot.base.process.serving import serve_on_loopback
from bot.demo.model.server import ScriptedModel
from bot.demo.model.turns import answer, fail, fail_midway, garbled, hold, refuse, say
from stages.toolkit.agents.interface import BudgetReached, LimitReached, ProviderFailed, Tier
from stages.toolkit.base.image import Image
from tests.support.agents import CALL, PIXEL, Purse, ask

DITHER = garbled("ponder", "{}")


async def test_an_outage_is_waited_out_told_of_and_not_charged(model, environ):
    model.script[CALL] = [fail(429, 2), DITHER, fail(529), fail(500), fail(503), answer(summary="ok")]
    told, purse = asyncio.Queue(), Purse()
    result = await ask(environ, on_wait=told.put, meter=purse)
    notices = [told.get_nowait() for _ in range(told.qsize())]
    assert [bool(notice) for notice in notices] == [True, True, False, True, True, True, False]
    assert "is rate-limited (HTTP 429)" in notices[0]
    assert [request.turn for request in model.requests] == [0, 0, 0, 1, 1, 1, 1]
    assert purse.spent == result.usage
    assert result.usage.requests == 2


async def test_a_provider_that_asks_for_too_long_a_wait_ends_the_call(model, environ):
    model.script[CALL] = [fail(429, retry_after=7200), answer(summary="ok")]
    with pytest.raises(ProviderFailed, match=r"longer than Arcus waits \(30 minutes\)"):
        await ask(environ)
    assert len(model.requests) == 1


async def test_an_outage_that_lasts_ends_the_call(model):
    model.script[CALL] = [fail(529, 10_000), answer(summary="ok")]
    with pytest.raises(ProviderFailed, match="HTTP 529"):
        await ask(model.environment(), {"outage_seconds": 0.1})


async def test_a_server_that_is_gone_is_waited_for():
    model = ScriptedModel({CALL: [answer(summary="back")]})
    async with model.serving():
        environ, port = model.environment(), int(model.url.rpartition(":")[2])
    told = asyncio.Queue()
    call = asyncio.create_task(ask(environ, on_wait=told.put))
    assert "cannot be reached" in await told.get()
    async with model.serving(port):
        assert (await call).answer.summary == "back"


async def test_a_wrong_key_names_its_variable_and_never_itself(model, environ):
    variable = next(name for name in environ if name.endswith("_API_KEY"))
    environ[variable] = "sk-a-wrong-but-secret-key"
    with pytest.raises(ProviderFailed, match=f"Check {variable}") as failure:
        await ask(environ)
    assert environ[variable] not in "".join(traceback.format_exception(failure.value))


@pytest.mark.parametrize(("status", "advice"), [(404, "ARCUS_MODEL"), (402, "no credit"), (400, "A scripted failure")])
async def test_a_refusal_is_not_tried_again(model, environ, status, advice):
    model.script[CALL] = [fail(status), answer(summary="ok")]
    with pytest.raises(ProviderFailed, match=advice):
        await ask(environ)


@pytest.mark.parametrize("protocol", ["anthropic", "openai", "openai-chat"])
async def test_an_address_that_serves_a_web_page_is_named(protocol):
    model = ScriptedModel()
    async with serve_on_loopback(HTMLResponse("<h1>Welcome</h1>")) as model.url:
        with pytest.raises(ProviderFailed, match="_BASE_URL"):
            await ask(model.environment(protocol))


async def test_a_server_that_reports_no_usage_is_still_charged_for():
    call = {"id": "1", "type": "function", "function": {"name": "answer", "arguments": '{"summary": "ok"}'}}
    choice = {"index": 0, "finish_reason": "tool_calls", "message": {"role": "assistant", "tool_calls": [call]}}
    completion = {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}
    model = ScriptedModel()
    async with serve_on_loopback(JSONResponse(completion)) as model.url:
        usage = (await ask(model.environment("openai-chat"), prompt="word " * 4000)).usage
    assert usage.input_tokens >= 4000
    assert usage.cost_usd > 0


@pytest.mark.parametrize("tier", Tier)
async def test_every_default_model_has_a_price_and_its_estimate_is_a_bound(model, environ, tier):
    model.script[CALL] = [DITHER, answer(summary="long " * 5000)]
    purse = Purse()
    await ask(environ, meter=purse, tier=tier, prompt="好" * 50_000)
    assert [0 < usage.cost_usd < estimate for estimate, usage in purse.charges] == [True, True]


async def test_a_request_that_does_not_fit_the_budget_is_not_sent(model):
    model.script[CALL] = [answer(summary="ok")]
    with pytest.raises(BudgetReached) as failure:
        await ask(model.environment(), meter=Purse(0.01))
    assert model.requests == []
    assert "The work." in failure.value.transcript


@pytest.mark.parametrize(("limits", "named"), [({"requests": 3}, "3 requests"), ({"cost_usd": 0.001}, r"\$0.001")])
async def test_a_call_is_bounded(model, limits, named):
    model.script[CALL] = [DITHER] * 20
    with pytest.raises(LimitReached, match=named) as failure:
        await ask(model.environment(), limits)
    assert failure.value.usage.requests == len(model.requests) < 20


async def test_a_call_is_bounded_in_time(model):
    model.script[CALL] = [hold(asyncio.Event(), answer(summary="late"))]
    with pytest.raises(LimitReached, match="no answer in"):
        await ask(model.environment(), {"seconds": 0.2})


async def test_a_model_with_no_known_price_is_bounded_in_tokens(model):
    environ = model.environment("openai-chat") | {"ARCUS_MODEL_MEDIUM": "openai-chat:home-made"}
    model.script[CALL] = [DITHER] * 20
    with pytest.raises(LimitReached, match="1,000 tokens") as failure:
        await ask(environ, {"unpriced_tokens": 1000})
    assert (failure.value.usage.cost_usd, failure.value.usage.priced) == (0, False)


async def test_a_prompt_that_cannot_fit_the_context_says_so(model, environ):
    model.context_tokens = 1000
    with pytest.raises(LimitReached, match="does not fit the context"):
        await ask(environ, prompt="word " * 5000)
    assert len(model.requests) == 1


PASSING = {
    "lock timeout": fail(409),
    "told to retry": fail(400, headers={"x-should-retry": "true"}),
    "overloaded in mid-stream": fail_midway("error"),
    "unknown error in mid-stream": fail_midway("error", code="novel_error"),
    "broken off": fail_midway("broken off"),
}


@pytest.mark.parametrize("fault", PASSING)
async def test_a_passing_fault_leaves_no_trace_in_the_history(model, environ, fault):
    PASSING[fault].failure.served.clear()
    model.script[CALL] = [PASSING[fault], answer(summary="ok")]
    assert (await ask(environ)).answer.summary == "ok"
    assert [request.body for request in model.requests] == [model.requests[0].body] * 2


async def test_a_long_retry_after_is_kept_to_and_told_of_all_along(model):
    model.script[CALL] = [fail(429, headers={"retry-after-ms": "45"}), answer(summary="ok")]
    told = asyncio.Queue()
    await ask(model.environment(), on_wait=told.put)
    assert (told.qsize(), len(model.requests)) == (6, 2)


@pytest.mark.parametrize(
    ("protocol", "turn", "advice"),
    [
        ("anthropic", fail(400, message="Your credit balance is too low to access the Anthropic API."), "no credit"),
        ("openai", fail(429, code="insufficient_quota"), "no credit"),
        ("openai", fail(400, code="invalid_prompt"), "usage policy refused it. Reword"),
        ("anthropic", fail(500, headers={"x-should-retry": "false"}), "A scripted failure"),
        *((protocol, refuse(), "content filter. Reword") for protocol in ("anthropic", "openai", "openai-chat")),
    ],
)
async def test_what_no_wait_mends_ends_the_call_at_once(model, protocol, turn, advice):
    model.script[CALL] = [turn, answer(summary="ok")]
    with pytest.raises(ProviderFailed, match=advice):
        await ask(model.environment(protocol))
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("protocol", "overflow"),
    [
        ("anthropic", fail(413)),
        ("anthropic", fail_midway("context full")),
        ("anthropic", fail(400, message="input length and `max_tokens` exceed context limit: 190000 + 25000 > 200000")),
        ("openai", fail(429, message="Request too large for m on tokens per min (TPM): Limit 30000, Requested 34307.")),
        ("openai-chat", fail(400, message="the request exceeds the available context size, try increasing it")),
    ],
)
async def test_each_form_of_overflow_compacts_and_goes_on(model, protocol, overflow):
    model.script[CALL] = [garbled("ponder", json.dumps({"on": "word " * 5000})), overflow, answer(summary="ok")]
    told = asyncio.Queue()
    assert (await ask(model.environment(protocol), on_wait=told.put)).answer.summary == "ok"
    assert model.requests[2].size < model.requests[1].size / 4
    assert told.empty()


async def test_a_request_that_is_cancelled_in_flight_is_charged(model, environ):
    model.script[CALL] = [say("Hm."), hold(asyncio.Event(), answer(summary="late"))]
    purse = Purse()
    call = asyncio.create_task(ask(environ, meter=purse, prompt="word " * 4000))
    while len(model.requests) < 2 and not call.done():
        await asyncio.sleep(0.01)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    (_, answered), (reserved, cancelled) = purse.charges
    assert cancelled.input_tokens >= answered.input_tokens
    assert 0 < cancelled.cost_usd < reserved


@pytest.mark.parametrize(
    ("status", "message"),
    [(400, "Invalid content type."), (404, "No endpoints found that support image input"), (500, "No multimodal.")],
)
async def test_images_are_shown_by_name_and_left_out_for_a_model_that_refuses_them(model, environ, status, message):
    model.script[CALL] = [fail(status, message=message), say("Hm."), answer(summary="ok")]
    image = Image("images/1.png", PIXEL)
    result = await ask(environ, images=[image])
    bodies = [json.dumps(request.body) for request in model.requests]
    assert [image.base64 in body for body in bodies] == [True, False, False]
    assert image.name in bodies[0] and "images are left out" in bodies[1]
    assert image.base64 not in result.transcript
