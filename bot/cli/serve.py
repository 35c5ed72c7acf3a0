"""`arcus serve`: start Redis, a worker and the web server in that order, and stop them in the opposite one."""

import asyncio
import contextlib
import errno
import os
import secrets
import socket
import sys

import structlog
import uvloop

from bot.base.credentials import APP_FILE, TOKEN_FILE
from bot.base.process.logs import set_up_logs
from bot.base.process.serving import bind, serving, url_of
from bot.base.process.supervised import SupervisedProcess
from bot.base.settings import Settings, WorkSettings, load_any_settings, load_settings, operator_token
from bot.cli.daemon import CannotStart, run_daemon
from bot.server.dashboard.app import create_pages
from bot.server.dashboard.tickets import Tickets
from bot.server.ingress.app import create_app
from bot.store.redis_server import check_redis, private_redis
from bot.store.store import open_store
from stages.framework.engine.manifest import load_manifest

log = structlog.get_logger()

_GRACE_SECONDS = 5  # for the requests in flight


def run_server(host: str | None, port: int | None) -> int:
    async def main(settings: WorkSettings, stop: asyncio.Event) -> None:
        with _bind(host or settings.host, port or settings.port) as address:
            await _serve(settings, address, stop)

    return run_daemon(load_any_settings, main, uvloop.new_event_loop)


async def _serve(settings: WorkSettings, address: socket.socket, stop: asyncio.Event) -> None:
    async with contextlib.AsyncExitStack() as parts:
        redis_url = settings.redis_url or await parts.enter_async_context(private_redis(settings.data_dir))
        await check_redis(redis_url)
        store = await parts.enter_async_context(open_store(redis_url, load_manifest()))
        tickets = Tickets(store.tickets, operator_token(settings))
        set_up_logs(settings.log_level, (*settings.secrets, tickets.token))
        url = settings.public_url or url_of(address)

        if not isinstance(settings, Settings):
            # With no App there is no secret, so no delivery can be genuine.
            app = create_app(secrets.token_hex(), store.inbox, create_pages(settings, store, tickets))
            async with serving(app, address, _GRACE_SECONDS):
                await _print_sign_in_link(settings, tickets, "Arcus needs a GitHub App. Create it at", f"{url}/setup")
                if not await _wait_for_app(settings, stop):
                    return
            settings = load_settings()
            set_up_logs(settings.log_level, (*settings.secrets, tickets.token))
        elif sys.stderr.isatty():  # a log is kept, and read by others
            await _print_sign_in_link(settings, tickets, "The dashboard is at", f"{url}/")

        # -P: a folder named bot in the operator's working directory is not Arcus.
        command = [sys.executable, "-P", "-m", "bot", "worker"]
        environment = os.environ | {"ARCUS_REDIS_URL": redis_url, "ARCUS_OPERATOR_TOKEN": tickets.token}
        worker = await parts.enter_async_context(
            SupervisedProcess("worker", command, env=environment, drain_seconds=settings.drain_seconds)
        )
        # The port opens now: what comes before the worker is ready waits in Redis.
        app = create_app(
            settings.webhook_secret.get_secret_value(), store.inbox, create_pages(settings, store, tickets)
        )
        async with serving(app, address, _GRACE_SECONDS):
            log.info("listening", webhook=f"{url}/webhook", dashboard=url, token_in=_where_token_is(settings))
            await stop.wait()
            log.info("stopping once the agent calls in flight have ended; a second signal stops at once")
            await worker.stop()  # webhooks are still stored meanwhile


async def _print_sign_in_link(settings: WorkSettings, tickets: Tickets, lead: str, page: str) -> None:
    later = f"The link works once, within an hour. After that, sign in with the token in {_where_token_is(settings)}."
    print(f"\n{lead}\n\n    {await tickets.link(page)}\n\n{later}\n", file=sys.stderr, flush=True)


def _where_token_is(settings: WorkSettings) -> str:
    return "ARCUS_OPERATOR_TOKEN" if settings.operator_token else str(settings.data_dir / TOKEN_FILE)


async def _wait_for_app(settings: WorkSettings, stop: asyncio.Event) -> bool:
    """Wait until `/setup` stores the App, or the operator copies it in. False if told to stop first."""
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
