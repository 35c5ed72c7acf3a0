"""Every request here is aimed at a listener that the test starts."""

import asyncio
import base64
import socket
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stages.toolkit.git.repository import Repository
from stages.toolkit.sandbox.outside_server import MAX_CONNECTIONS
from stages.toolkit.sandbox.proxy import Proxy, ProxyRequest, is_internal
from stages.toolkit.sandbox.registries import PrivateRegistry, Registries
from stages.toolkit.sandbox.workspace import Workspace
from tests.support.repos import commit_files
from tests.support.sandboxes import SANDBOXES, sandbox_named

GET = "python3 -c 'import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read().decode())' "


@pytest.fixture
async def registry():
    """A server's `host:port`, and the requests that it has had."""
    requests = []

    async def answer(reader, writer):
        requests.append((await reader.readuntil(b"\r\n\r\n")).decode())
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\npackage")
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1") as server:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}", requests


async def ask(proxy, line, authorised=True, then=b"", header="Accept: */*"):
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    credentials = proxy.environment(port)["HTTP_PROXY"].removeprefix("http://").partition("@")[0]
    token = base64.b64encode(credentials.encode() if authorised else b"arcus:guess").decode()
    async with proxy.serving(listener):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(f"{line} HTTP/1.1\r\n{header}\r\nProxy-Authorization: Basic {token}\r\n\r\n".encode() + then)
        answer = (await reader.read()).decode()
        writer.close()
    return answer


@pytest.mark.parametrize("sandbox", SANDBOXES)
async def test_set_up_reaches_a_private_registry_without_seeing_its_password(sandbox, registry, tmp_path):
    address, requests = registry
    repository = await Repository.open(tmp_path / "repository")
    environ = {"PIP_INDEX_URL": f"http://ci:ses%40me@{address}/simple"}
    workspace = Workspace(repository, sandbox_named(sandbox), tmp_path / "work", tmp_path / "cache", environ=environ)
    with workspace.worktree() as worktree:
        await worktree.reset(await commit_files(repository, {"a": ""}))
        proxy = Proxy(workspace.registries)
        finished = await worktree.install(GET + '"$UV_DEFAULT_INDEX"; env', proxy, {}, 60)
        direct = await worktree.install(f"unset http_proxy HTTP_PROXY; {GET} http://{address}", proxy, {}, 60)
    assert finished.output.startswith("package\n")
    assert "ses%40me" not in finished.output
    assert not direct.ok
    [request] = requests
    assert f"authorization: Basic {base64.b64encode(b'ci:ses@me').decode()}" in request
    assert proxy.reached == {address}


async def test_an_internal_address_is_refused_unless_the_operator_names_it(registry):
    address, requests = registry
    proxy = Proxy(Registries())
    for line in (f"GET http://{address}/", f"CONNECT {address}"):
        assert (await ask(proxy, line)).startswith("HTTP/1.1 403")
    assert "internal" in proxy.refused[address]
    assert not requests

    named = Proxy(Registries.from_environment({"GOPROXY": f"http://{address},direct"}))
    assert (await ask(named, f"CONNECT {address}", then=b"GET / HTTP/1.1\r\n\r\n")).endswith("package")


async def test_a_second_set_up_is_held_to_the_hosts_of_the_first(registry):
    address, _ = registry
    proxy = Proxy(Registries(), allowed=set())
    assert (await ask(proxy, f"CONNECT {address}")).startswith("HTTP/1.1 403")
    assert proxy.refused == {address: "the base's set-up did not use it"}


async def test_credentials_serve_only_the_sandbox_and_only_downloads(registry):
    address, requests = registry
    proxy = Proxy(Registries.from_environment({"NPM_CONFIG_REGISTRY": f"http://:token@{address}/"}))
    assert (await ask(proxy, f"GET http://{address}/", authorised=False)).startswith("HTTP/1.1 407")
    assert (await ask(proxy, f"PUT http://{address}/package")).startswith("HTTP/1.1 403")
    assert (await ask(proxy, "nonsense")).startswith("HTTP/1.1 400")
    assert (await ask(proxy, f"GET http://{address}/", header="Accept: a\n\nPUT /b HTTP/1.1")).startswith(
        "HTTP/1.1 400"
    )
    assert not requests
    await ask(proxy, f"GET http://{address}/", header="X-HTTP-Method-Override: PUT")
    assert "authorization: Bearer token" in requests[0]
    assert "PUT" not in requests[0]


async def test_a_connection_past_the_limit_is_turned_away():
    listener = socket.create_server(("127.0.0.1", 0))
    async with Proxy(Registries()).serving(listener):
        streams = [await asyncio.open_connection(*listener.getsockname()) for _ in range(MAX_CONNECTIONS + 1)]
        assert (await streams[-1][0].read()).startswith(b"HTTP/1.1 503")
        assert not streams[-2][0].at_eof()
        for _, writer in streams:
            writer.close()


async def test_the_operators_own_proxy_is_the_way_out(registry):
    address, requests = registry
    environ = {"HTTPS_PROXY": f"http://ci:word@{address}", "GOPROXY": f"http://{address}"}
    await ask(Proxy(Registries.from_environment(environ)), f"CONNECT {address}")
    await ask(Proxy(Registries.from_environment({**environ, "NO_PROXY": "127.0.0.1"})), f"GET http://{address}/a")
    assert requests[0].startswith(f"CONNECT {address} ")
    assert base64.b64encode(b"ci:word").decode() in requests[0]
    assert requests[1].startswith("GET /a ")


def test_index_settings_are_read_from_the_operators_files_and_variables_win(tmp_path):
    (tmp_path / ".pip").mkdir()
    indexes = "index-url = https://ci:sesame@python.example/simple\nextra-index-url = file:///wheels\n"
    (tmp_path / ".pip/pip.conf").write_text(f"[global]\n{indexes}")
    npmrc = (
        "registry=https://a.example\r\n@shop:registry = https://b.example/n/\r\n//b.example/n/:_authToken=se/same=\r\n"
    )
    (tmp_path / ".npmrc").write_text(npmrc)
    registries = Registries.from_environment({"HOME": str(tmp_path), "NPM_CONFIG_REGISTRY": "https://c.example"})
    assert registries.environment["UV_DEFAULT_INDEX"] == "http://python.example/simple"
    assert registries.environment["npm_config_registry"] == "https://c.example"
    assert registries.environment["npm_config_@shop:registry"] == "http://b.example/n/"
    assert registries.private["b.example", 80] == PrivateRegistry(443, True, "Bearer se/same=")
    assert "UV_INDEX" not in registries.environment
    assert "same" not in repr(registries)


def test_which_addresses_are_internal():
    """Only compared: nothing is connected to."""
    internal = [
        "127.0.0.2",
        "10.1.2.3",
        "169.254.0.1",
        "0.0.0.0",
        "::1",
        "fd00::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
    ]
    assert all(map(is_internal, internal))
    assert not any(map(is_internal, ["203.0.113.1", "172.32.0.1", "2001:db8::1"]))


@settings(derandomize=True, max_examples=200)
@given(st.sampled_from([b"", b"GET http://", b"CONNECT "]), st.binary(max_size=20))
def test_any_request_is_parsed_or_refused(start, rest):
    with suppress(ValueError):
        request = ProxyRequest.parse(start + rest + b" HTTP/1.1\r\n\r\n")
        assert request.host
        assert 0 < request.port < 65536
