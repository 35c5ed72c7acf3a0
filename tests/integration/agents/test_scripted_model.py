import asyncio

import httpx
import pytest
from starlette.applications import Starlette
from starlette.routing import Mount

from bot.base.process.serving import serve_on_loopback
from bot.demo.model.server import KEY, ScriptedModel
from bot.demo.model.turns import answer, hold, tool
from stages.toolkit.agents.interface import GaveUp, ProviderFailed
from tests.support.agents import CALL, ask


async def test_the_most_exact_key_wins(model):
    model.script = {key: [answer(summary=key)] for key in ["*", "1/*/builder/*", CALL, "1/*"]}
    for call, key in [(CALL, CALL), ("1/task_2/builder/1", "1/*/builder/*"), ("1/plan/a/1", "1/*"), ("2/a/b/1", "*")]:
        assert (await ask(model.environment(), name=call)).answer.summary == key


async def test_an_unscripted_call_gives_up_and_is_recorded(model, environ):
    with pytest.raises(GaveUp, match="I cannot do this"):
        await ask(environ)
    assert model.unscripted == [CALL]


async def test_a_script_cannot_call_a_tool_that_was_not_offered(model, environ):
    model.script[CALL] = [tool("write", path="a", content="b")]
    with pytest.raises(ProviderFailed, match="offers only answer, give_up"):
        await ask(environ)


async def test_a_held_call_holds_up_no_other(model):
    release = asyncio.Event()
    model.script = {CALL: [hold(release, answer(summary="held"))], "*": [answer(summary="free")]}
    held = asyncio.create_task(ask(model.environment()))
    assert (await ask(model.environment(), name="other")).answer.summary == "free"
    assert not held.done()
    release.set()
    assert (await held).answer.summary == "held"


@pytest.mark.parametrize("protocol", ["anthropic", "openai", "openai-chat"])
async def test_it_works_under_a_path_prefix(protocol):
    model = ScriptedModel({CALL: [answer(summary="ok")]})
    async with serve_on_loopback(Starlette(routes=[Mount("/model", model.app)])) as url:
        model.url = f"{url}/model"
        assert (await ask(model.environment(protocol))).answer.summary == "ok"


USER = {"role": "user", "content": "Hello"}
CALLING = {"role": "assistant", "tool_calls": [{"id": "a"}]}
RESULT = {"role": "tool", "tool_call_id": "a", "content": "done"}


@pytest.mark.parametrize(
    ("messages", "complaint"),
    [
        ([USER, CALLING, USER], "No tool result follows"),
        ([USER, CALLING, USER, RESULT], "No tool result follows"),
        ([USER, RESULT], "follows no call"),
        ([USER, CALLING, RESULT, RESULT], "follows no call"),
        ([USER, {"role": "assistant", "content": "Hi"}], "must not end"),
        ([{}], "malformed"),
    ],
)
async def test_a_broken_history_is_refused(model, messages, complaint):
    async with httpx.AsyncClient(headers={"authorization": f"Bearer {KEY}"}) as client:
        response = await client.post(f"{model.url}/v1/chat/completions", json={"model": "m", "messages": messages})
    assert response.status_code == 400
    assert complaint in response.json()["error"]["message"]
