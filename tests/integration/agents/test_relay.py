"""Any command in a program's sandbox can reach the relay, so it passes on only what the program itself needs."""

import asyncio
import socket
from contextlib import aclosing

import httpx
import pytest

from bot.demo.model.turns import say
from stages.toolkit.agents.connection import Connection
from stages.toolkit.agents.interface import AgentCall, Tier
from stages.toolkit.agents.limits import CallLimits
from stages.toolkit.agents.models import choose_models
from stages.toolkit.agents.programs.relay import Relay
from stages.toolkit.agents.programs.screening import NotAllowed, screened
from stages.toolkit.agents.programs.streams import Messages
from stages.toolkit.agents.sender import Sender
from tests.support.agents import CALL, Purse, Verdict

HELLO = {"model": "the-dearest", "max_tokens": 10**6, "stream": True, "messages": [{"role": "user", "content": "Hi"}]}


async def test_the_relay_takes_only_its_own_key_path_and_model_and_charges_for_each_reply(model):
    model.script[CALL] = [say("Hello.")]
    connection, purse = Connection(choose_models(model.environment()).tiers[Tier.LIGHT]), Purse()
    call = AgentCall(name=CALL, tier=Tier.LIGHT, instructions="", prompt="", answer=Verdict, meter=purse)
    relay = Relay(Sender(call, connection, CallLimits(), str), Messages())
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
