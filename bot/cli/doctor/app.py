"""Checks the GitHub App and its installations against `app.yml`."""

from collections.abc import Iterator, Mapping

from bot.base.settings import Settings, WorkSettings
from bot.cli.doctor.results import DoctorResult, DoctorResults, fault, ok, warning
from bot.github.app_manifest import read_app_manifest
from bot.github.client import GitHubApp
from bot.github.errors import GitHubError, GitHubRefused
from stages.toolkit.base.json_object import Json

_LEVELS = ["none", "read", "write", "admin"]
NOT_SERVED = "To serve them, name them in ARCUS_ALLOWED_OWNERS, beside the App's owner."
_WHERE = "on the App's settings page, under Permissions & events"


async def check_app(github: GitHubApp, settings: Settings) -> DoctorResults:
    try:
        app = await github.get("app")
        installations = await github.installations()
    except GitHubError as error:
        yield failure(error)
        return
    yield ok(f"{settings.github_url} knows this key as that of {app['slug']}.")
    for finding in [*_permissions(app), *_events(app)]:
        yield finding
    if not installations:
        yield fault("The App is installed nowhere.", f"Install it: {app['html_url']}/installations/new")
    problems = [finding for each in installations for finding in _installation(app, each, settings)]
    for finding in problems:
        yield finding
    if installations and not problems:
        accounts = ", ".join(map(_account, installations[:10]))
        more = "…" if installations[10:] else ""
        yield ok(f"It is installed on {accounts}{more}.")


def failure(error: GitHubError) -> DoctorResult:
    if isinstance(error, GitHubRefused):
        return fault(str(error), "Check ARCUS_APP_ID, the private key, ARCUS_GITHUB_URL and this machine's clock.")
    return fault(str(error), "Check the network and ARCUS_GITHUB_URL, or try again later.")


def _permissions_lacking(wanted: Mapping[str, str], given: Mapping[str, str]) -> str:
    """List the permissions in `wanted` that `given` does not reach."""
    more = [name for name, level in wanted.items() if _LEVELS.index(level) > _LEVELS.index(given.get(name, "none"))]
    return ", ".join(f"{name}: {wanted[name]}" for name in more)


def _permissions(app: Json) -> Iterator[DoctorResult]:
    needed = read_app_manifest()["default_permissions"]
    if missing := _permissions_lacking(needed, app["permissions"]):
        yield fault(f"The App lacks the permissions {missing}.", f"Grant them {_WHERE}.")
    else:
        yield ok("It has the permissions that it needs.")
    if spare := _permissions_lacking(app["permissions"], needed):
        yield warning(f"It has permissions that Arcus does not need: {spare}.", f"Take them away {_WHERE}.")


def _events(app: Json) -> Iterator[DoctorResult]:
    if not app["events"]:
        yield ok("It has no webhook events, so Arcus learns what happens by polling.")
    elif missing := [event for event in read_app_manifest()["default_events"] if event not in app["events"]]:
        yield fault(f"The App is not subscribed to the events {', '.join(missing)}.", f"Subscribe to them {_WHERE}.")
    else:
        yield ok("It is subscribed to the events that it needs.")


def _installation(app: Json, installation: Json, settings: Settings) -> Iterator[DoctorResult]:
    account, page = _account(installation), installation["html_url"]
    if installation.get("suspended_at"):
        yield fault(f"The installation on {account} is suspended.", f"Unsuspend it: {page}")
    if not serves(app, settings, account):
        yield warning(f"It is installed on {account}, whom Arcus does not serve.", NOT_SERVED)
    if pending := _permissions_lacking(app["permissions"], installation["permissions"]):
        yield fault(f"{account} has not accepted the permissions {pending}.", f"Accept the request: {page}")


def serves(app: Json, settings: WorkSettings, owner: str) -> bool:
    return settings.serves(owner, (app["owner"] or {}).get("login", ""))


def _account(installation: Json) -> str:
    account = installation["account"] or {}
    return str(account.get("login") or account.get("slug"))
