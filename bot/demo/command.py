"""`arcus demo`: the real service, between a stand-in GitHub and a scripted model."""

import asyncio
import contextlib
import os
import secrets
import signal
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

import httpx
from rich.console import Console

from bot.base.process.serving import bind
from bot.base.process.supervised import SupervisedProcess
from bot.demo.github.server import StandInGitHub
from bot.demo.model.server import ScriptedModel
from bot.demo.play import play_story
from bot.demo.shop import REPOSITORY, add_shop, service_settings
from bot.server.dashboard.tickets import Tickets
from bot.store.errors import NoRedis
from bot.store.redis_server import private_redis
from bot.store.store import open_store
from stages.framework.engine.manifest import load_manifest
from stages.toolkit.agents.models import PROVIDERS
from stages.toolkit.agents.programs.registry import kind_named

DEFAULT_PORT = 8400
START_SECONDS = 60
_KEPT_SETTINGS = ("ARCUS_SANDBOX", "ARCUS_LOG_LEVEL", "ARCUS_MAX_STEPS", "ARCUS_AGENT")


class CannotPlay(Exception):
    """The demo cannot run. The text says why, and what to do."""


def demo(serve: bool, port: int | None, stand_ins_only: Path | None) -> int:
    stays_up = serve or stand_ins_only is not None

    async def until_signalled(folder: Path) -> int:
        playing = asyncio.ensure_future(
            _demo(folder, port or (DEFAULT_PORT if stays_up else 0), stays_up, stand_ins_only)
        )
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, playing.cancel)
        with contextlib.suppress(asyncio.CancelledError):
            return await playing
        return 0 if stays_up else 130

    try:
        with tempfile.TemporaryDirectory(prefix="arcus-demo-", ignore_cleanup_errors=True) as folder:
            return asyncio.run(until_signalled(Path(folder)))
    except (CannotPlay, NoRedis) as error:
        print(error, file=sys.stderr)
        return 2


async def _demo(folder: Path, port: int, stays_up: bool, settings_file: Path | None) -> int:
    console = Console(highlight=False, soft_wrap=True)
    github, model = StandInGitHub(folder / "github"), ScriptedModel()
    try:
        listener = github.bind(port)
    except OSError as error:
        raise CannotPlay(f"Cannot listen on port {port}: {error.strerror}. Choose another with --port.") from None
    model.url = f"{github.url}/model"
    await add_shop(github, model)
    own_model = os.environ.get("ARCUS_MODEL")
    settings = {**service_settings(github, folder), "ARCUS_DATA_DIR": str(folder / "data")}
    settings |= {"ARCUS_MODEL": own_model} if own_model else model.environment(_protocol())
    github.pages.model = own_model or github.pages.model
    console.print(
        f"[bold]Arcus demo.[/] GitHub is a stand-in, and the model is {github.pages.model}. All else is real: "
        "signed webhooks, Redis, the worker, git, the sandbox and the automatic checks.\n"
    )

    async with contextlib.AsyncExitStack() as parts:
        if settings_file:
            service_url, redis_url = f"http://127.0.0.1:{port + 1}", ""
            _write_settings(settings_file, settings)
            github.pages.dashboard_url = service_url
            console.print(
                f"Start the service with: set -a; . {settings_file}; arcus serve --port {port + 1}", markup=False
            )
        else:
            redis_url = await parts.enter_async_context(private_redis(folder / "data"))
            store = await parts.enter_async_context(open_store(redis_url, load_manifest()))
            tickets = Tickets(store.tickets, secrets.token_urlsafe())
            settings |= {"ARCUS_REDIS_URL": redis_url, "ARCUS_OPERATOR_TOKEN": tickets.token}
            service = running_service(_environment(own_model) | settings, folder / "service.log")
            service_url = await parts.enter_async_context(service)
            github.pages.dashboard_url, github.pages.tickets = service_url, tickets
        github.webhook_url = f"{service_url}/webhook"
        await parts.enter_async_context(github.serving(sock=listener, mounts={"/model": model.app}))
        if not stays_up:
            return await play_story(console, github, redis_url)
        console.print(_invitation(github), markup=False)
        await asyncio.Event().wait()
    return 0


def _protocol() -> str:
    program = kind_named(os.environ.get("ARCUS_AGENT", ""))
    return program.protocol if program else "anthropic"


def _environment(own_model: str | None) -> dict[str, str]:
    """The service's environment, without the user's own App, Redis and keys, unless they asked for their model."""
    models = ("ARCUS_MODEL", *(name for p in PROVIDERS.values() for name in (p.key_variable, p.url_variable)))
    kept = (*_KEPT_SETTINGS, *(models if own_model else ()))
    return {k: v for k, v in os.environ.items() if k.startswith(kept) or not k.startswith(("ARCUS_", *models))}


def _write_settings(file: Path, settings: Mapping[str, str]) -> None:
    try:
        file.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    except OSError as error:
        raise CannotPlay(f"Cannot write {file}: {error.strerror}. Name a file in a folder that exists.") from None


@contextlib.asynccontextmanager
async def running_service(environment: Mapping[str, str], log: Path) -> AsyncIterator[str]:
    with bind() as probe:
        port = probe.getsockname()[1]
    url, command = f"http://127.0.0.1:{port}", [sys.executable, "-P", "-m", "bot", "serve", "--port", str(port)]
    with log.open("wb") as output:
        async with (
            SupervisedProcess("service", command, env=environment, output=output) as child,
            httpx.AsyncClient(trust_env=False) as web,
        ):
            for _ in range(START_SECONDS * 20):
                with contextlib.suppress(httpx.TransportError):
                    if child.exits or (await web.get(f"{url}/healthz")).is_success:
                        break
                await asyncio.sleep(0.05)
            if child.exits:
                raise CannotPlay(f"The service did not start.\n{log.read_text(errors='replace')}")
            yield url


def _invitation(github: StandInGitHub) -> str:
    return (
        f"Open this in a browser, and the page will guide you:\n\n    {github.url}/{REPOSITORY}/issues/1\n\n"
        f"The API is at {github.api_url}, with the tokens maintainer, triager and outsider. Ctrl-C ends the demo."
    )
