"""`arcus serve` and `arcus worker`: start the parts in order, and stop them in the opposite one."""

import asyncio
import contextlib
import errno
import os
import signal
import socket
import sys
from collections.abc import Awaitable, Callable

import structlog
import uvloop

from bot.children import Child
from bot.ingress import create_app
from bot.logs import set_up_logs
from bot.redis_server import NoRedis, check_redis, connect, private_redis
from bot.serving import bind, serving
from bot.settings import BadSettings, Settings, load_settings
from stages.workspace.sandbox import NoSandbox, find_sandbox

log = structlog.get_logger()


class CannotStart(Exception):
    """The text says why, and what to do."""


def run_server(host: str | None, port: int | None) -> int:
    async def start(settings: Settings, stop: asyncio.Event) -> None:
        with _bind(host or settings.host, port or settings.port) as address:
            await _serve(settings, address, stop)

    return _run(start, uvloop.new_event_loop)


def run_worker() -> int:
    async def start(settings: Settings, stop: asyncio.Event) -> None:
        if settings.redis_url is None:
            raise BadSettings(["ARCUS_REDIS_URL is not set. Give it here and to `arcus serve`, so they share work."])
        await check_redis(settings.redis_url)
        # Heavy, and so never imported by the server.
        from bot.github.errors import GitHubError
        from bot.worker import run_worker

        try:
            await run_worker(settings, settings.redis_url, stop)
        except GitHubError as error:
            raise CannotStart(f"{error}\nCheck ARCUS_GITHUB_URL, ARCUS_APP_ID and the private key.") from None

    return _run(start, asyncio.new_event_loop)


def _run(
    start: Callable[[Settings, asyncio.Event], Awaitable[None]], new_loop: Callable[[], asyncio.AbstractEventLoop]
) -> int:
    async def until_signalled(settings: Settings) -> None:
        stop = asyncio.Event()
        running = asyncio.ensure_future(start(settings, stop))

        def on_signal() -> None:
            """The first drains, and the second stops at once."""
            if stop.is_set():
                running.cancel()
            stop.set()

        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, on_signal)
        with contextlib.suppress(asyncio.CancelledError):
            await running

    try:
        settings = load_settings()
        set_up_logs(settings.log_level, settings.secrets)
        find_sandbox(settings.preferred_sandbox)
        with asyncio.Runner(loop_factory=new_loop) as runner:
            runner.run(until_signalled(settings))
    except (BadSettings, NoSandbox, NoRedis, CannotStart) as error:
        print(error, file=sys.stderr)
        return 2
    return 0


async def _serve(settings: Settings, address: socket.socket, stop: asyncio.Event) -> None:
    async with contextlib.AsyncExitStack() as parts:
        redis_url = settings.redis_url or await parts.enter_async_context(private_redis(settings.data_dir))
        await check_redis(redis_url)
        # -P: a folder named bot in the operator's working directory is not Arcus.
        command, env = [sys.executable, "-P", "-m", "bot", "worker"], os.environ | {"ARCUS_REDIS_URL": redis_url}
        worker = await parts.enter_async_context(
            Child("worker", command, env=env, drain_seconds=settings.drain_seconds)
        )
        redis = await parts.enter_async_context(connect(redis_url))

        # The port opens now: what comes before the worker is ready waits in Redis.
        app = create_app(settings.webhook_secret.get_secret_value(), redis)
        async with serving(app, address, grace_seconds=5) as url:
            log.info("listening", webhook=f"{url}/webhook")
            await stop.wait()
            log.info("stopping once the agent calls in flight have ended; a second signal stops at once")
            await worker.stop()  # webhooks are still stored meanwhile


def _bind(host: str, port: int) -> socket.socket:
    """Take the port before anything is started, without yet accepting connections."""
    try:
        return bind(port, host)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CannotStart(f"Port {port} is in use. Stop what uses it, or choose another with --port.") from None
        raise CannotStart(f"Cannot listen on {host}:{port}: {error.strerror}. Check --host and --port.") from None
