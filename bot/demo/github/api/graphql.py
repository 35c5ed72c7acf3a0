"""The two mutations that REST lacks. They are recognised by pattern, and any other query gets an error."""

import re

from pydantic import BaseModel
from starlette.responses import Response

from bot.demo.github.activity import add_event, announce
from bot.demo.github.call import Call, Endpoints
from bot.demo.github.errors import ApiError
from bot.demo.github.state import Json, Pull

endpoints = Endpoints("pull_requests", "/api")
_MUTATION = re.compile(
    r"""\s*mutation\b[^{]*\{\s*(?:(?P<alias>\w+)\s*:\s*)?
    (?P<name>markPullRequestReadyForReview|convertPullRequestToDraft)\s*\(\s*input\s*:\s*
    (?:\$(?P<input>\w+) | \{[^}]*?pullRequestId\s*:\s*(?:\$(?P<variable>\w+) | "(?P<literal>[^"]*)"))""",
    re.VERBOSE,
)


class _Query(BaseModel):
    query: str
    variables: Json | None = None


def _node_id(mutation: re.Match[str], variables: Json) -> object:
    if isinstance(whole_input := variables.get(mutation["input"]), dict):
        return whole_input.get("pullRequestId")
    return variables.get(mutation["variable"], mutation["literal"])


def _may_change(call: Call, pull: Pull) -> bool:
    try:
        call.actor.authorize(pull.base.repository, "pull_requests", "write", "read")
    except ApiError:
        return False
    return call.user is pull.issue.user or call.holds(pull.base.repository, "write")


@endpoints("POST /graphql")
def graphql(call: Call) -> Response:
    """As on GitHub, an error comes with status 200."""
    fields = call.body(_Query)
    mutation = _MUTATION.match(fields["query"])
    if mutation is None:
        message = "The stand-in knows only markPullRequestReadyForReview and convertPullRequestToDraft."
        return call.reply({"errors": [{"message": message}]})
    key, node_id = mutation["alias"] or mutation["name"], _node_id(mutation, fields.get("variables") or {})

    def refuse(kind: str, message: str) -> Response:
        return call.reply({"data": {key: None}, "errors": [{"type": kind, "path": [key], "message": message}]})

    pulls = (pull for repository in call.site.repositories.values() for pull in repository.pulls)
    pull = next((pull for pull in pulls if pull.node_id == node_id), None)
    if pull is None:
        return refuse("NOT_FOUND", f"Could not resolve to a node with the global id of '{node_id}'")
    if not _may_change(call, pull):
        return refuse("FORBIDDEN", f"{call.user.login} does not have permission to update the pull request")
    if pull.issue.state != "open":
        return refuse("UNPROCESSABLE", "The pull request is closed")
    draft = mutation["name"] == "convertPullRequestToDraft"
    if draft and call.site.faults.refuse_drafts:
        return refuse("UNPROCESSABLE", "Draft pull requests are not supported in this repository.")
    if pull.draft != draft:
        pull.draft = draft
        add_event(call.site, pull.issue, call.user, "convert_to_draft" if draft else "ready_for_review")
        announce(call.site, pull.issue, call.user, "converted_to_draft" if draft else "ready_for_review")
    shape = {"id": pull.node_id, "number": pull.issue.number, "isDraft": draft}
    return call.reply({"data": {key: {"clientMutationId": None, "pullRequest": shape}}})
