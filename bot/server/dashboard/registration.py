"""GitHub's manifest flow: what Arcus asks for, and how it collects the credentials of the App that GitHub made."""

import ipaddress
import secrets
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import structlog
from githubkit import AppAuthStrategy, UnauthAuthStrategy

from bot.base.credentials import StoredApp
from bot.base.settings import WorkSettings
from bot.github.app_manifest import read_app_manifest
from bot.github.client import segment
from bot.github.errors import GitHubError
from bot.github.transport import ApiRequest, Transport, json_of

log = structlog.get_logger()


def webhook_url(settings: WorkSettings) -> str | None:
    """The webhook's URL, or None if GitHub could not reach it. An Enterprise Server may reach a private address."""
    host = urlsplit(settings.public_url or "").hostname
    if host is None or f".{host}".endswith(".localhost"):
        return None
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        if address.is_loopback or (settings.github_is_hosted and not address.is_global):
            return None
    return f"{settings.public_url}/webhook"


def app_manifest(settings: WorkSettings, origin: str) -> dict[str, Any]:
    """The manifest to send to GitHub. `origin` is where the operator's browser finds Arcus."""
    manifest = read_app_manifest()
    manifest |= {
        "name": f"{manifest['name']}-{secrets.token_hex(3)}",  # no two Apps on GitHub may share one
        "url": settings.public_url or settings.github_url,
        "redirect_url": f"{origin}/setup/callback",
        "setup_url": f"{origin}/setup",
    }
    if url := webhook_url(settings):
        manifest["hook_attributes"] = {"url": url, "active": True}
    else:
        del manifest["default_events"]  # GitHub refuses events with nowhere to send them
    return manifest


async def collect_app(settings: WorkSettings, code: str) -> tuple[StoredApp, bool]:
    """Exchange the code for the App's credentials, or raise `GitHubError`.

    The second value is true if the operator must still give GitHub the webhook's secret.
    """
    anonymous = Transport(settings.api_url, UnauthAuthStrategy())
    made = json_of(await anonymous.send(ApiRequest("POST", f"app-manifests/{segment(code)}/conversions")))
    app = StoredApp(
        github_url=settings.github_url,
        app_id=str(made["id"]),
        private_key=made["pem"],
        webhook_secret=made.get("webhook_secret") or secrets.token_hex(32),
        html_url=made["html_url"],
    )
    if webhook_url(settings) and not made.get("webhook_secret"):
        as_app = Transport(settings.api_url, AppAuthStrategy(app.app_id, app.private_key))
        try:
            await as_app.send(ApiRequest("PATCH", "app/hook/config", {"secret": app.webhook_secret}, repeatable=True))
        except GitHubError as error:  # the key is given out only once, so it must be stored all the same
            log.error("webhook secret not set", cause=str(error))
            return app, True
    return app, False
