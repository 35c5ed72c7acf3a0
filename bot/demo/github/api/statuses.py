"""Commit statuses, which CI that is older than checks reports."""

from githubkit_schemas.v2026_03_10 import models
from starlette.responses import Response

from bot.demo.github.api.commits import resolve
from bot.demo.github.call import Call, Endpoints
from bot.demo.github.shapes.accounts import record_json, repository_json, user_json
from bot.demo.github.shapes.commits import commit_json, commit_link
from bot.demo.github.state import CommitStatus
from stages.toolkit.base.json_object import Json

endpoints = Endpoints("statuses")


def _status_json(call: Call, status: CommitStatus) -> Json:
    url = f"{call.repository.api_url}/statuses/{status.sha}"
    return record_json(status) | {"url": url, "avatar_url": None} | status.fields


@endpoints("POST /statuses/{sha}")
def create_status(call: Call) -> Response:
    repository, git, sha = call.repository, call.repository.git, resolve(call, call["sha"], status=422)
    defaults = {"context": "default", "description": None, "target_url": None}
    status = CommitStatus(sha, defaults | call.body(models.ReposOwnerRepoStatusesShaPostBody), id=call.site.next_id())
    repository.statuses.append(status)
    branches = [
        {"name": name, "commit": commit_link(repository, sha), "protected": False}
        for name, tip in git.branches().items()
        if tip == sha
    ]
    about = {"sha": sha, "name": repository.full_name, "commit": commit_json(repository, git.commit(sha))}
    call.site.emit("status", None, repository, call.user, _status_json(call, status) | about | {"branches": branches})
    return call.reply(_status_json(call, status) | {"creator": user_json(call.user)}, 201)


@endpoints("GET /commits/{ref:path}/status")
def get_combined_status(call: Call) -> Response:
    """Combine a commit's statuses. With no status at all, the state is pending."""
    repository, sha = call.repository, resolve(call, call["ref"])
    latest = list({each.fields["context"].lower(): each for each in repository.statuses if each.sha == sha}.values())
    states = {each.fields["state"] for each in latest}
    if states & {"error", "failure"}:
        state = "failure"
    elif states == {"success"}:
        state = "success"
    else:
        state = "pending"
    url = f"{repository.api_url}/commits/{sha}"
    about = {"state": state, "sha": sha, "repository": repository_json(repository), "commit_url": url, "url": url}
    return call.page(latest, lambda each: _status_json(call, each), "statuses", about)
