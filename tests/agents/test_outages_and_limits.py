import asyncio
import traceback

import pytest
from starlette.responses import HTMLResponse, JSONResponse

from bot.demo.model.server import ScriptedModel
from bot.demo.model.turns import answer, fail, garbled, hold
from bot.serving import serve_on_loopback
from stages.agents.interface import BudgetReached, LimitReached, ProviderFailed, Tier
from tests.agents.support import CALL, Purse, ask

DITHER = garbled("ponder", "{}")


async def test_an_outage_is_waited_out_told_of_and_not_charged(model, environ):
    model.script[CALL] = [fail(429, 2), DITHER, fail(529), fail(500), fail(503), answer(summary="ok")]
    told, purse = asyncio.Queue(), Purse()
    result = await ask(environ, on_wait=told.put, meter=purse)
    assert told.qsize() == 5
    assert "is rate-limited (HTTP 429)" in told.get_nowait()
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
        await ask(model.environment(), {"patience_seconds": 0.1})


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
