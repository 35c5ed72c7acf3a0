"""`/setup`: sends the operator to GitHub to create the App, stores what comes back, and leads on to installing it."""

import json
import re
from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import Response

from bot.base.credentials import APP_FILE, read_app, store_app
from bot.base.settings import Settings, WorkSettings
from bot.github.errors import GitHubRefused, GitHubUnavailable
from bot.server.dashboard.guard import browser_origin, read_form, redirect
from bot.server.dashboard.registration import app_manifest, collect_app, webhook_url
from bot.server.dashboard.rendering import SCRIPT, STYLE, error_page, page, security_policy
from bot.server.dashboard.tickets import Tickets

# A name, bare or as people paste it: with an @, or in the address of its page.
_ORGANISATION = re.compile(r"(?:@|(?:https?://)?[^/]+[.:][^/]+/(?:orgs/|organizations/)?)?([\w-]{1,39})(?:/.*)?", re.A)


@dataclass(frozen=True)
class SetupPages:
    settings: WorkSettings
    tickets: Tickets

    @property
    def is_done(self) -> bool:
        return isinstance(self.settings, Settings) or (self.settings.data_dir / APP_FILE).exists()

    async def show(self, request: Request) -> Response:
        if not self.is_done:
            return self._form(request)
        return self._done(installed="installation_id" in request.query_params)

    async def send_to_github(self, request: Request) -> Response:
        if self.is_done:
            return _already_done()
        typed = (await read_form(request)).get("organisation", "").strip()
        name = _ORGANISATION.fullmatch(typed)
        if typed and not name:
            return self._form(request, typed, "Give the name as it stands in the organisation's address, such as acme.")
        owner = f"/organizations/{name[1]}" if name else ""
        state = await self.tickets.issue("state")
        # After a 307 the browser posts the same form, and so the manifest, to GitHub.
        return redirect(f"{self.settings.github_url}{owner}/settings/apps/new?state={state}", 307)

    async def take_credentials(self, request: Request) -> Response:
        code, state = request.query_params.get("code", ""), request.query_params.get("state", "")
        if self.is_done:
            return _already_done()
        if not code or not await self.tickets.is_valid("state", state):
            advice = "It was not begun here, or was begun over an hour ago. Nothing has been stored."
            return error_page(403, "That set-up cannot be finished", advice, back="/setup")
        try:
            app, lacks_secret = await collect_app(self.settings, code)
        except GitHubUnavailable as error:
            return error_page(502, "GitHub is not answering", f"{error} Reload this page to try again.", back="/setup")
        except GitHubRefused as error:
            advice = f"{error}. If the App was made, delete it in GitHub's developer settings. Then begin again."
            return error_page(400, "GitHub did not hand the App over", advice, back="/setup")
        try:
            store_app(self.settings.data_dir, app)
        except FileExistsError:
            return _already_done()
        except OSError as error:
            advice = f"{self.settings.data_dir}: {error.strerror}. Fix that, delete {app.html_url}, and begin again."
            return error_page(500, "The App's key could not be stored", advice, back="/setup")
        await self.tickets.use_up("state", state)
        return self._done(lacks_secret=True) if lacks_secret else redirect(f"{app.html_url}/installations/new")

    def _form(self, request: Request, organisation: str = "", problem: str = "") -> Response:
        settings = self.settings
        manifest = app_manifest(settings, settings.public_url or browser_origin(request))
        headers = {
            # GitHub may pass the browser on to a company's sign-in, which browsers count as the form's target too.
            "Content-Security-Policy": security_policy(STYLE, SCRIPT, f"'self' {settings.github_url} https:"),
            "Referrer-Policy": "strict-origin",  # with none, the form would come from the origin "null"
        }
        return page(
            "setup.html",
            400 if problem else 200,
            headers,
            settings=settings,
            manifest=json.dumps(manifest),
            permissions=manifest["default_permissions"],
            webhook_url=webhook_url(settings),
            organisation=organisation,
            problem=problem,
        )

    def _done(self, *, installed: bool = False, lacks_secret: bool = False) -> Response:
        stored = read_app(self.settings.data_dir)
        in_use = stored and (not isinstance(self.settings, Settings) or self.settings.app_id == stored.app_id)
        return page(
            "setup_done.html",
            app_url=stored.html_url if stored and in_use else None,
            file=self.settings.data_dir / APP_FILE,
            installed=installed,
            lacks_secret=lacks_secret,
        )


def _already_done() -> Response:
    return error_page(
        409, "Arcus has an App already", "Set-up never replaces one, so nothing has changed.", back="/setup"
    )
