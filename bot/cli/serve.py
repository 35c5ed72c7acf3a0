"""`arcus serve` and `arcus worker`: start the parts in order, and stop them in the opposite one."""

import asyncio
import contextlib
import errno
import multiprocessing
import os
import secrets
import signal
import socket
import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import ProcessPoolExecutor

import structlog
import uvloop

from bot.base.credentials import APP_FILE, TOKEN_FILE
from bot.base.process.children import Child
from bot.base.process.logs import set_up_logs
from bot.base.process.serving import bind, serving, url_of
from bot.base.settings import BadSettings, S, Settings, WorkSettings, load_any_settings, load_settings, operator_token
from bot.server.dashboard.forwarding import Pages
from bot.server.dashboard.tickets import Tickets
from bot.server.ingress.app import create_app
from bot.store.redis_server import NoRedis, check_redis, connect, private_redis
from stages.toolkit.sandbox.find import NoSandbox, check_hidden, find_sandbox

log = structlog.get_logger()

_GRACE_SECONDS = 5  # for the requests in flight


class CannotStart(Exception):
    """The text says why, and what to do."""


def run_server(host: str | None, port: int | None) -> int:
    async def start(settings: WorkSettings, stop: asyncio.Event) -> None:
        with _bind(host or settings.host, port or settings.port) as address:
            await _serve(settings, address, stop)

    return _run(_load_apart, start, uvloop.new_event_loop)


def _load_apart() -> WorkSettings:
    """In a passing process, so that the library which checks the App's key does not stay in this one."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        return child.submit(load_any_settings).result()


def run_worker() -> int:
    async def start(settings: Settings, stop: asyncio.Event) -> None:
        if settings.redis_url is None:
            raise BadSettings(["ARCUS_REDIS_URL is not set. Give it here and to `arcus serve`, so they share work."])
        await check_redis(settings.redis_url)
        # Heavy, and so never imported by the server.
        from bot.github.errors import GitHubError
        from bot.worker.main import run_worker

        try:
            await run_worker(settings, settings.redis_url, stop)
        except GitHubError as error:
            raise CannotStart(f"{error}\nCheck ARCUS_GITHUB_URL, ARCUS_APP_ID and the private key.") from None

    return _run(load_settings, start, asyncio.new_event_loop)


def _run(
    load: Callable[[], S],
    start: Callable[[S, asyncio.Event], Awaitable[None]],
    new_loop: Callable[[], asyncio.AbstractEventLoop],
) -> int:
    async def until_signalled(settings: S) -> None:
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
        settings = load()
        set_up_logs(settings.log_level, settings.secrets)
        find_sandbox(settings.preferred_sandbox)
        check_hidden(os.environ, *settings.secret_paths)
        with asyncio.Runner(loop_factory=new_loop) as runner:
            runner.run(until_signalled(settings))
    except (BadSettings, NoSandbox, NoRedis, CannotStart) as error:
        print(error, file=sys.stderr)
        return 2
    return 0


async def _serve(settings: WorkSettings, address: socket.socket, stop: asyncio.Event) -> None:
    async with contextlib.AsyncExitStack() as parts:
        redis_url = settings.redis_url or await parts.enter_async_context(private_redis(settings.data_dir))
        await check_redis(redis_url)
        redis = await parts.enter_async_context(connect(redis_url))
        tickets = Tickets(redis, operator_token(settings))
        environment = os.environ | {"ARCUS_REDIS_URL": redis_url, "ARCUS_OPERATOR_TOKEN": tickets.token}
        pages = await parts.enter_async_context(Pages(environment))
        url = settings.public_url or url_of(address)

        if not isinstance(settings, Settings):
            # With no App there is no secret, so no delivery can be genuine.
            async with serving(create_app(secrets.token_hex(), redis, pages), address, _GRACE_SECONDS):
                await _invite(settings, tickets, "Arcus needs a GitHub App. Create it at", f"{url}/setup")
                if not await _app_appears(settings, stop):
                    return
            settings = load_settings()
            set_up_logs(settings.log_level, settings.secrets)
        elif sys.stderr.isatty():  # a log is kept, and read by others
            await _invite(settings, tickets, "The dashboard is at", f"{url}/")

        # -P: a folder named bot in the operator's working directory is not Arcus.
        command = [sys.executable, "-P", "-m", "bot", "worker"]
        worker = await parts.enter_async_context(
            Child("worker", command, env=environment, drain_seconds=settings.drain_seconds)
        )
        # The port opens now: what comes before the worker is ready waits in Redis.
        app = create_app(settings.webhook_secret.get_secret_value(), redis, pages)
        async with serving(app, address, _GRACE_SECONDS):
            log.info("listening", webhook=f"{url}/webhook", dashboard=url, token_in=_where_token_is(settings))
            await stop.wait()
            log.info("stopping once the agent calls in flight have ended; a second signal stops at once")
            await worker.stop()  # webhooks are still stored meanwhile


async def _invite(settings: WorkSettings, tickets: Tickets, words: str, page: str) -> None:
    later = f"The link works once, within an hour. After that, sign in with the token in {_where_token_is(settings)}."
    print(f"\n{words}\n\n    {await tickets.link(page)}\n\n{later}\n", file=sys.stderr, flush=True)


def _where_token_is(settings: WorkSettings) -> str:
    return "ARCUS_OPERATOR_TOKEN" if settings.operator_token else str(settings.data_dir / TOKEN_FILE)


async def _app_appears(settings: WorkSettings, stop: asyncio.Event) -> bool:
    """The pages' process stores it, or the operator copies it in."""
    while not stop.is_set() and not (settings.data_dir / APP_FILE).exists():
        await asyncio.sleep(0.2)
    return not stop.is_set()


def _bind(host: str, port: int) -> socket.socket:
    """Take the port before anything is started, without yet accepting connections."""
    try:
        return bind(port, host)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CannotStart(f"Port {port} is in use. Stop what uses it, or choose another with --port.") from None
        raise CannotStart(f"Cannot listen on {host}:{port}: {error.strerror}. Check --host and --port.") from None
