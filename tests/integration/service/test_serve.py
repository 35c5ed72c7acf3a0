import signal
import socket
import subprocess
import sys
from contextlib import suppress

import httpx
import psutil
import pytest

from bot.demo.github.server import StandInGitHub
from tests.support.service import SECRET, environment, free_port, has_ended, signed, until

ARCUS = [sys.executable, "-m", "bot"]


@pytest.fixture
async def settings(tmp_path):
    github = StandInGitHub(tmp_path / "github")
    async with github.serving():
        yield environment(
            ARCUS_APP_ID=str(github.app_id),
            ARCUS_PRIVATE_KEY=github.private_key,
            ARCUS_WEBHOOK_SECRET=SECRET,
            ARCUS_GITHUB_URL=github.url,
            ARCUS_DATA_DIR=str(tmp_path / "data"),
            ARCUS_MODEL="openai-chat:unused",
            OPENAI_BASE_URL=github.url,
        )


@pytest.fixture
async def server(settings):
    port = free_port()
    process = psutil.Popen([*ARCUS, "serve", "--port", str(port)], env=settings)

    async def is_up():
        assert process.poll() is None
        with suppress(httpx.TransportError):
            return (await process.http.get("/healthz")).is_success

    try:
        async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", trust_env=False) as process.http:
            await until(is_up)
            yield process
    finally:
        if process.poll() is None:
            process.terminate()
            await until(lambda: process.poll() is not None)


def worker_of(server):
    with suppress(psutil.Error):
        return next((child for child in server.children() if child.cmdline()[-1:] == ["worker"]), None)


def arcus(*arguments, env=None):
    ran = subprocess.run([*ARCUS, *arguments], env=env or environment(), capture_output=True, text=True, timeout=60)
    assert "Traceback" not in ran.stderr
    return ran.returncode, ran.stdout + ran.stderr


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGTERM, 0), (signal.SIGINT, 0), (signal.SIGKILL, -9)])
async def test_however_the_server_ends_it_leaves_no_process(server, sent, status):
    assert (await server.http.post("/webhook", **signed("ping", {}))).status_code == 202
    children = server.children()
    assert worker_of(server) in children

    server.send_signal(sent)

    await until(lambda: server.poll() is not None and all(map(has_ended, children)))
    assert server.returncode == status


async def test_a_worker_that_dies_is_replaced(server):
    first = worker_of(server)
    first.kill()

    assert await until(lambda: worker_of(server) not in (None, first))


def test_a_port_in_use_is_named(settings):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, said = arcus("serve", "--port", str(port), env=settings)

    assert status == 2
    assert f"Port {port} is in use" in said


def test_a_worker_needs_a_redis_that_lets_it_in(settings, redis_url):
    without_password = "redis://" + redis_url.partition("@")[2]

    for env in (settings, settings | {"ARCUS_REDIS_URL": without_password}):
        status, said = arcus("worker", env=env)
        assert (status, "ARCUS_REDIS_URL" in said) == (2, True)


@pytest.mark.parametrize("arguments", ["verify --nope", "verify --base", "serve --port 70000", "launch"])
def test_a_usage_error_exits_2(arguments):
    assert arcus(*arguments.split())[0] == 2


def test_help_needs_no_settings():
    status, said = arcus("--help")

    assert status == 0
    assert {"serve", "worker", "verify", "demo"} <= set(said.split())
