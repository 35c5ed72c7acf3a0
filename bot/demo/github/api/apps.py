"""The App, its installations and their tokens."""

from datetime import UTC, datetime
from functools import partial

from githubkit_schemas.v2026_03_10 import models
from starlette.responses import Response

from bot.demo.github.auth import covers
from bot.demo.github.call import Call, Endpoints
from bot.demo.github.errors import ApiError, found
from bot.demo.github.shapes.accounts import app_json, installation_id, installation_json, repository_json
from bot.demo.github.state import User, timestamp

endpoints = Endpoints("jwt", "/api/v3")


def _accounts(call: Call) -> dict[int, User]:
    owners = (repository.owner for repository in call.site.repositories.values() if repository.has_app)
    return {installation_id(owner): owner for owner in owners}


@endpoints("GET /app")
def get_app(call: Call) -> Response:
    return call.reply(app_json(call.site.app))


@endpoints("PATCH /app/hook/config")
def update_hook(call: Call) -> Response:
    webhooks = call.site.webhooks
    webhooks.secret = call.body(models.AppHookConfigPatchBody).get("secret", webhooks.secret)
    return call.reply({"content_type": "json", "insecure_ssl": "0", "secret": "********"})


@endpoints("GET /app/installations")
def list_installations(call: Call) -> Response:
    return call.page(list(_accounts(call).values()), partial(installation_json, call.site.app))


@endpoints("GET /app/installations/{id:int}")
def get_installation(call: Call) -> Response:
    return call.reply(installation_json(call.site.app, found(_accounts(call).get(call["id"]))))


@endpoints("GET /repos/{owner}/{repo}/installation")
def get_repository_installation(call: Call) -> Response:
    account = found(call.repository.owner if call.repository.has_app else None)
    return call.reply(installation_json(call.site.app, account))


@endpoints("POST /app/installations/{id:int}/access_tokens")
def create_token(call: Call) -> Response:
    app, account = call.site.app, found(_accounts(call).get(call["id"]))
    if account.suspended_at:
        raise ApiError(403, "This installation has been suspended")
    fields = call.body(models.AppInstallationsInstallationIdAccessTokensPostBody)
    permissions = fields.get("permissions") or app.permissions
    if not all(covers(app.permissions, name, level) for name, level in permissions.items()):
        raise ApiError(422, "The permissions requested are not granted to this installation.")
    repositories = [each for each in call.site.repositories.values() if each.owner is account and each.has_app]
    if wanted := {*(fields.get("repositories") or ()), *(fields.get("repository_ids") or ())}:
        if not wanted <= {key for each in repositories for key in (each.name, each.id)}:
            raise ApiError(422, "There is at least one repository that does not exist or is not accessible.")
        repositories = [each for each in repositories if wanted & {each.name, each.id}]
    token = app.mint(permissions, repositories)
    shape = {
        "token": token.text,
        "expires_at": timestamp(datetime.fromtimestamp(token.expires, UTC)),
        "permissions": token.actor.permissions,
        "repository_selection": "selected" if wanted else "all",
    }
    return call.reply(shape | ({"repositories": list(map(repository_json, repositories))} if wanted else {}), 201)
