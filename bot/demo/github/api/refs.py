"""Refs and branches."""

from githubkit_schemas.v2026_03_10 import models
from starlette.responses import JSONResponse, Response

from bot.demo.github.api.commits import resolve
from bot.demo.github.call import Call, Endpoints
from bot.demo.github.errors import ApiError, found
from bot.demo.github.git import NO_COMMIT
from bot.demo.github.pushes import Push, land
from bot.demo.github.shapes.commits import commit_json, commit_link, ref_json

endpoints = Endpoints("contents")


def _refs(call: Call) -> dict[str, str]:
    if refs := call.repository.git.refs():
        return refs
    raise ApiError(409, "Git Repository is empty.")


def _existing(call: Call) -> tuple[str, str]:
    ref = f"refs/{call['ref']}"
    if sha := _refs(call).get(ref):
        return ref, sha
    raise ApiError(422, "Reference does not exist")


@endpoints("GET /git/ref/{ref:path}")
def get_ref(call: Call) -> Response:
    ref = f"refs/{call['ref']}"
    return call.reply(ref_json(call.repository, ref, found(_refs(call).get(ref))))


@endpoints("GET /git/refs")
@endpoints("GET /git/matching-refs/{ref:path}")
def list_matching_refs(call: Call) -> Response:
    prefix = f"refs/{call.request.path_params.get('ref', '')}"
    return JSONResponse(
        [ref_json(call.repository, *each) for each in _refs(call).items() if each[0].startswith(prefix)]
    )


@endpoints("GET /git/refs/{ref:path}")
def get_ref_or_matching(call: Call) -> Response:
    """Get one ref, or all with that prefix. This is the older form, which many clients still use."""
    is_prefix = any(ref.startswith(f"refs/{call['ref']}") for ref in _refs(call))
    return list_matching_refs(call) if is_prefix and f"refs/{call['ref']}" not in _refs(call) else get_ref(call)


@endpoints("POST /git/refs")
def create_ref(call: Call) -> Response:
    fields = call.body(models.ReposOwnerRepoGitRefsPostBody)
    ref = fields["ref"]
    if not ref.startswith("refs/") or ref.count("/") < 2:
        raise ApiError(422, "Reference name must start with 'refs/' and have at least two slashes.")
    if ref in _refs(call):
        raise ApiError(422, "Reference already exists")
    sha = resolve(call, fields["sha"], status=422)
    land(call.site, Push(call.repository, call.user, ref, NO_COMMIT, sha))
    return call.reply(ref_json(call.repository, ref, sha), 201)


@endpoints("PATCH /git/refs/{ref:path}")
def update_ref(call: Call) -> Response:
    fields = call.body(models.ReposOwnerRepoGitRefsRefPatchBody)
    (ref, old), new = _existing(call), resolve(call, fields["sha"], status=422)
    if not fields.get("force") and call.repository.git.merge_base(old, new) != old:
        raise ApiError(422, "Update is not a fast forward")
    land(call.site, Push(call.repository, call.user, ref, old, new))
    return call.reply(ref_json(call.repository, ref, new))


@endpoints("DELETE /git/refs/{ref:path}")
def delete_ref(call: Call) -> Response:
    land(call.site, Push(call.repository, call.user, *_existing(call), NO_COMMIT))
    return Response(status_code=204)


@endpoints("GET /branches")
def list_branches(call: Call) -> Response:
    branches = call.repository.git.branches()
    return call.page(
        list(branches),
        lambda name: {"name": name, "commit": commit_link(call.repository, branches[name]), "protected": False},
    )


@endpoints("GET /branches/{name:path}")
def get_branch(call: Call) -> Response:
    repository, name = call.repository, call["name"]
    commit = repository.git.commit(found(repository.git.branches().get(name), "Branch not found"))
    url = f"{repository.api_url}/branches/{name}"
    shape = {
        "name": name,
        "commit": commit_json(repository, commit),
        "protected": False,
        "protection": {"enabled": False},
        "protection_url": f"{url}/protection",
        "_links": {"self": url, "html": f"{repository.html_url}/tree/{name}"},
    }
    return call.reply(shape)
