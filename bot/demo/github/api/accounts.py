"""Users, repositories, forks and who may do what."""

from githubkit_schemas.v2026_03_10 import models
from starlette.responses import Response

from bot.demo.github.call import Call, Endpoints
from bot.demo.github.errors import ApiError, found
from bot.demo.github.shapes.accounts import profile_json, repository_json, user_json
from bot.demo.github.state import Role, User
from stages.toolkit.base.json_object import Json

endpoints = Endpoints("metadata", "/api/v3")
_PERMISSION_OF_ROLE = {"triage": "read", "maintain": "write"}
_ROLE_OF_LEVEL: dict[str, Role] = {"pull": "read", "triage": "triage", "push": "write", "admin": "admin"}


@endpoints("GET /user")
def get_own_user(call: Call) -> Response:
    if call.actor.is_app:
        raise ApiError(403, "Resource not accessible by integration")
    return call.reply(profile_json(call.user))


@endpoints("GET /users/{login}")
def get_user(call: Call) -> Response:
    return call.reply(profile_json(call.site.user(call["login"])))


@endpoints("GET /installation/repositories")
def list_installation_repositories(call: Call) -> Response:
    if call.actor.kind != "installation":
        raise ApiError(403, "You must authenticate with an installation access token.")
    return call.page(call.actor.repositories, repository_json, "repositories")


@endpoints("GET /repos/{owner}/{repo}")
def get_repository(call: Call) -> Response:
    return call.reply(repository_json(call.repository))


@endpoints("GET /repositories/{id:int}")
def get_repository_by_id(call: Call) -> Response:
    repository = found(next((each for each in call.site.repositories.values() if each.id == call["id"]), None))
    call.actor.authorize(repository, "metadata", "read", "read")
    return call.reply(repository_json(repository))


@endpoints("GET /repos/{owner}/{repo}/collaborators/{login}/permission")
def get_permission(call: Call) -> Response:
    user = call.site.user(call["login"])
    role = call.repository.role_of(user)
    shape = {"permission": _PERMISSION_OF_ROLE.get(role, role), "role_name": role}
    return call.reply(shape | {"user": user_json(user) | {"role_name": role}})


@endpoints("GET /repos/{owner}/{repo}/collaborators")
def list_collaborators(call: Call) -> Response:
    repository = call.repository

    def shape(user: User) -> Json:
        permissions = {name: repository.grants(user, role) for name, role in _ROLE_OF_LEVEL.items()}
        return user_json(user) | {"permissions": permissions, "role_name": repository.role_of(user)}

    least = found(_ROLE_OF_LEVEL.get(call.query("permission", "pull")))
    return call.page([user for user in call.site.users.values() if repository.grants(user, least)], shape)


@endpoints("GET /repos/{owner}/{repo}/rules/branches/{branch:path}")
def list_branch_rules(call: Call) -> Response:
    """List the rules of rulesets. The older branch protection is not among them."""
    signs = call.repository and call.site.faults.require_signed_commits
    return call.page(["required_signatures"] if signs else [], lambda kind: {"type": kind})


@endpoints("GET /repos/{owner}/{repo}/forks")
def list_forks(call: Call) -> Response:
    return call.page(
        [each for each in call.site.repositories.values() if each.parent is call.repository], repository_json
    )


@endpoints("POST /repos/{owner}/{repo}/forks", role="read")
def create_fork(call: Call) -> Response:
    parent, site = call.repository, call.site
    name = call.body(models.ReposOwnerRepoForksPostBody).get("name") or parent.name
    fork = next((each for each in site.repositories.values() if (each.parent, each.owner) == (parent, call.user)), None)
    if fork is None:
        fork = site.add_repository(call.user, name, parent.default_branch, private=parent.private)
        fork.parent = parent
        fork.git.run("fetch", str(parent.git.path), "refs/heads/*:refs/heads/*")
    return call.reply(repository_json(fork) | {"parent": repository_json(parent)}, 202)
