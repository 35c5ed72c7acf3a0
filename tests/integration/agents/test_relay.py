"""Any command in a program's sandbox can reach the relay, so it passes on only what the program itself needs."""

import asyncio
import socket
from contextlib import aclosing

import httpx
import pytest
from pydantic_ai.exceptions import ModelAPIError
from pydantic_ai.messages import ModelRequest
from pydantic_ai.models import ModelRequestParameters

from bot.demo.model.turns import fail, fail_midway, say
from stages.toolkit.agents.connection import Connection, call_header
from stages.toolkit.agents.interface import AgentCall, AgentFailed, Tier
from stages.toolkit.agents.limits import CallLimits
from stages.toolkit.agents.models import choose_models
from stages.toolkit.agents.outages import Outage, is_about_the_request
from stages.toolkit.agents.programs.relay import Relay
from stages.toolkit.agents.programs.screening import NotAllowed, screened
from stages.toolkit.agents.programs.streams import MessagesApi, ResponsesApi
from stages.toolkit.agents.sender import RequestSender
from tests.support.agents import CALL, Purse, Verdict

HELLO = {"model": "the-dearest", "max_tokens": 10**6, "stream": True, "messages": [{"role": "user", "content": "Hi"}]}


async def test_the_relay_takes_only_its_own_key_path_and_model_and_charges_for_each_reply(model):
    model.script[CALL] = [say("Hello.")]
    connection, purse = Connection(choose_models(model.environment()).tiers[Tier.LIGHT]), Purse()
    call = AgentCall(name=CALL, tier=Tier.LIGHT, instructions="", prompt="", answer=Verdict, meter=purse)
    relay = Relay(RequestSender(call, connection, CallLimits(), str), MessagesApi())
    listener = socket.create_server(("127.0.0.1", 0))
    url, key = relay.environment(listener.getsockname()[1]).values()
    working = asyncio.create_task(relay.work())
    client = httpx.AsyncClient(base_url=url, headers={"x-api-key": key, "X-Arcus-Call": "another"}, trust_env=False)
    async with relay.serving(listener), aclosing(client), connection.sdk:
        _, silent = await asyncio.open_connection(*listener.getsockname())  # it must hold nobody up
        refused = [
            await client.post("/v1/messages", json=HELLO, headers={"x-api-key": "guessed"}),
            await client.post("/v1/files", json=HELLO),
            await client.get("/v1/messages"),
            await client.post("/v1/messages", content="[1"),
            await client.post("/v1/messages", json=[HELLO]),
            await client.post("/v1/messages", json=HELLO | {"stream": False}),
        ]
        assert [response.status_code for response in refused] == [401, 404, 404, 400, 400, 400]
        answered = await client.post("/v1/messages", json=HELLO | {"speed": "fast", "mcp_servers": [{}]})
        silent.close()
    working.cancel()
    assert "Hello." in answered.text
    [sent] = model.requests
    assert sent.body == HELLO | {"model": connection.model.name, "max_tokens": connection.output_tokens}
    assert (sent.call, purse.spent.requests) == (CALL, 1)


@pytest.mark.parametrize(
    "body",
    [
        {"tools": [{"type": "web_fetch_20250910", "name": "web_fetch"}]},
        {"tools": [{"type": "mcp", "execution": "client"}]},
        {"input": [{"type": "additional_tools", "tools": [{"type": "namespace", "tools": [{"type": "web_search"}]}]}]},
        {"messages": [{"content": [{"type": "tool_addition", "tool": {"definition": {"type": "web_search_1"}}}]}]},
        {"messages": [{"content": [{"type": "image", "source": {"type": "url", "url": "https://example.invalid"}}]}]},
        {"input": [{"content": [{"type": "input_image", "image_url": "https://example.invalid"}]}]},
        {"input": [{"content": [{"type": "input_file", "file_id": "file-1"}]}]},
        {"type": "tool_use", "input": [{"content": [{"type": "input_file", "file_url": "https://example.invalid"}]}]},
    ],
)
def test_the_provider_is_not_made_to_reach_further(body):
    with pytest.raises(NotAllowed):
        screened(body)


def test_a_tools_schema_and_arguments_may_hold_anything():
    odd = {"type": "url", "file_id": {"type": "string"}, "tools": [{"type": "hammer"}]}
    body = {
        "tools": [{"name": "own", "input_schema": {"properties": odd}}],
        "messages": [{"content": [{"type": "tool_use", "input": odd}]}],
    }
    assert screened(body) == body


FAILURES = [
    *(fail(status) for status in (400, 401, 402, 403, 404, 408, 409, 413, 429, 500, 503, 529)),
    fail(429, retry_after=7),
    fail(500, headers={"x-should-retry": "false"}),
    fail_midway("error"),
]
OWN_FAILURES = {
    "anthropic": [fail(400, message="prompt is too long: 9 > 8"), fail(400, message="Your credit balance is too low")],
    "openai": [
        *(fail(status, code=code) for status, code in [(429, "insufficient_quota"), (400, "context_length_exceeded")]),
        fail_midway("error", "server_error"),
    ],
}


@pytest.mark.parametrize("protocol, api", [("anthropic", MessagesApi()), ("openai", ResponsesApi())])
async def test_a_relayed_error_is_handled_as_the_built_in_agents_is(model, protocol, api):
    async def handling(request):
        with pytest.raises(ModelAPIError) as raised:
            await request
        try:
            seconds, why = Outage(connection.model, CallLimits()).next_wait(raised.value)
        except AgentFailed as failure:
            return str(failure).partition(" The error:")[0], is_about_the_request(raised.value)
        return "waits", seconds >= 7, why.partition(" (HTTP")[0]

    connection = Connection(choose_models(model.environment(protocol)).tiers[Tier.LIGHT])
    body = HELLO | {"input": HELLO["messages"]}
    messages = [ModelRequest.user_text_prompt("Hi")]
    async with connection.sdk:
        for number, failure in enumerate([*FAILURES, *OWN_FAILURES[protocol]]):
            relayed, built_in = (f"{number}/{protocol}/{way}/1" for way in ("relayed", "built_in"))
            model.script |= {relayed: [failure], built_in: [failure]}
            expected = await handling(connection.request(built_in, messages, ModelRequestParameters()))
            assert await handling(api.events(connection, body, call_header(relayed))) == expected, failure
