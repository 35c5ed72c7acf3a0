"""The manifest flow. The stand-in has one App, which becomes what the manifest describes."""

import ipaddress
import json
import secrets
from contextlib import suppress
from urllib.parse import urlencode, urlsplit

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from bot.demo.github.lifecycle import Lifecycle
from bot.demo.github.pages.rendering import page
from bot.demo.github.shapes.accounts import app_json, installation_id
from bot.demo.github.site import Site
from bot.server.dashboard.guard import read_form, redirect
from stages.toolkit.base.json_object import Json

MAX_NAME_CHARACTERS = 34


class Registration:
    def __init__(self, site: Site) -> None:
        self._site = site
        self.manifest: Json = {}  # the latest that was confirmed. Deliveries still go only to `webhook_url`.
        self.gives_secret = True  # GitHub's description allows a null one
        self._codes: set[str] = set()

    def routes(self) -> list[Route]:
        return [
            Route("/settings/apps/new", self._create, methods=["POST"]),
            Route("/organizations/{login}/settings/apps/new", self._create, methods=["POST"]),
            Route("/api/v3/app-manifests/{code}/conversions", self._convert, methods=["POST"]),
            Route("/github-apps/{slug}/installations/new", self._install, methods=["GET", "POST"]),
        ]

    async def _create(self, request: Request) -> Response:
        site, form = self._site, await read_form(request)
        login = request.path_params.get("login")
        owner = site.users.get(login.lower()) if login else site.app.owner
        if owner is None:
            return page("refusal.html", 404, cause="There is no such account.")
        if problem := _problem_with(form.get("manifest", "")):
            return page("refusal.html", 422, cause=f"Invalid GitHub App configuration: {problem}")
        manifest = json.loads(form["manifest"])
        if "confirmed" not in form:
            return page("create_app.html", manifest=manifest, text=form["manifest"], owner=owner)
        with site.lock:
            self.manifest, site.app.owner = manifest, owner
            site.app.permissions = manifest.get("default_permissions", {})
            site.app.events = manifest.get("default_events", [])
            for repository in site.repositories.values():
                repository.installed = False
        self._codes.add(code := secrets.token_hex(20))
        return redirect(f"{manifest['redirect_url']}?{urlencode({**request.query_params, 'code': code})}")

    async def _convert(self, request: Request) -> Response:
        if request.path_params["code"] not in self._codes:
            return JSONResponse({"message": "Not Found"}, 404)
        self._codes.remove(request.path_params["code"])
        site = self._site
        credentials = {
            "html_url": f"{site.origin.url}/github-apps/{site.app.slug}",
            "pem": site.app.private_key,
            "client_secret": secrets.token_hex(20),
            "webhook_secret": site.webhooks.secret
            if self.gives_secret and "hook_attributes" in self.manifest
            else None,
        }
        return JSONResponse(app_json(site.app) | credentials, 201)

    async def _install(self, request: Request) -> Response:
        owner = self._site.app.owner
        if not self.manifest or owner is None:
            return page("refusal.html", 404, cause="No App has been created here.")
        if request.method == "GET":
            return page("install_app.html", manifest=self.manifest, owner=owner)
        Lifecycle(self._site).install(owner.login)
        query = urlencode({"installation_id": installation_id(owner), "setup_action": "install"})
        return redirect(f"{self.manifest.get('setup_url', '/')}?{query}")


def _problem_with(text: str) -> str | None:
    try:
        manifest = dict(json.loads(text))
    except (ValueError, TypeError):
        return "the manifest is not a JSON object."
    hook = manifest.get("hook_attributes")
    if not manifest.get("url") or not manifest.get("redirect_url") or (hook is not None and not hook.get("url")):
        return '"url" wasn\'t supplied.'
    if len(manifest.get("name", "")) > MAX_NAME_CHARACTERS:
        return f"the name cannot be longer than {MAX_NAME_CHARACTERS} characters."
    if hook is None:
        return "Hook url cannot be blank." if manifest.get("default_events") else None
    host = urlsplit(hook["url"]).hostname or ""
    is_local = host == "localhost"
    with suppress(ValueError):
        is_local = ipaddress.ip_address(host).is_loopback
    return "Hook url is not supported because it isn't reachable over the public Internet." if is_local else None
