"""The dashboard's routes: every address except `/webhook` and `/healthz`. All need the operator's token."""

from functools import partial

from starlette.applications import Starlette
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from bot.base.settings import WorkSettings
from bot.server.dashboard.guard import Guard
from bot.server.dashboard.metrics import metrics
from bot.server.dashboard.pages import Dashboard
from bot.server.dashboard.rendering import error_page, without_redis
from bot.server.dashboard.setup import SetupPages
from bot.server.dashboard.tickets import Tickets
from bot.store.errors import StoreError
from bot.store.store import Store
from stages.framework.engine.manifest import load_manifest

MAX_FORM_BYTES = 64 * 1024
_THREAD = "/runs/{repository_id:int}/{number:int}"
_RUN = _THREAD + "/{attempt:int}"


def create_pages(settings: WorkSettings, store: Store, tickets: Tickets) -> ASGIApp:
    setup = SetupPages(settings, tickets)
    dashboard = Dashboard(store, load_manifest(), (*settings.secrets, tickets.token))

    async def home(request: Request) -> Response:
        return await (dashboard.overview(request) if setup.is_done else setup.show(request))

    routes = [
        Route("/", home),
        Route("/runs/{phase}", dashboard.listing),
        Route(_THREAD, dashboard.latest_attempt),
        Route(_RUN, dashboard.run),
        Route(_RUN + "/calls/{name:path}", dashboard.transcript),
        Route(_RUN + "/artifacts/{name:path}", dashboard.artifact),
        Route("/metrics", partial(metrics, store.dashboard)),
        Route("/setup", setup.show),
        Route("/setup", setup.send_to_github, methods=["POST"]),
        Route("/setup/callback", setup.take_credentials),
    ]
    app = Starlette(
        routes=routes, exception_handlers={404: _not_found, 405: _not_found, StoreError: lambda *_: without_redis()}
    )
    app.router.redirect_slashes = False  # behind a proxy, it cannot know the address to send a browser to
    return RequestBodyLimitMiddleware(Guard(app, tickets, settings.public_url), MAX_FORM_BYTES)


def _not_found(*_: object) -> Response:
    return error_page(404, "There is no such page", "If it was a run's, the run may have expired.")
