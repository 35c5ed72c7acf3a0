"""The two mutations and three queries that REST lacks. They are recognised by pattern, and any other gets an error."""

import re

from pydantic import BaseModel
from starlette.responses import Response

from bot.demo.github.activity import add_event, announce
from bot.demo.github.call import MAX_PAGE_SIZE, Call, Endpoints
from bot.demo.github.errors import ApiError, found
from bot.demo.github.state import Pull
from stages.toolkit.base.json_object import Json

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


def _review_threads(call: Call, variables: Json) -> Response:
    """Each review thread's state and first comment. The variables are `owner`, `name`, `number` and `after`."""
    repository = call.site.repository(f"{variables.get('owner')}/{variables.get('name')}")
    call.actor.authorize(repository, "pull_requests", "read", "read")
    pull = found(found(repository.issues.get(variables.get("number", 0))).pull)
    firsts, start = [each for each in pull.review_comments if not each.in_reply_to], int(variables.get("after") or 0)
    end = start + MAX_PAGE_SIZE
    threads = {
        "nodes": [{"isResolved": c.resolved, "comments": {"nodes": [{"id": c.node_id}]}} for c in firsts[start:end]],
        "pageInfo": {"hasNextPage": end < len(firsts), "endCursor": str(end)},
    }
    return call.reply({"data": {"repository": {"pullRequest": {"reviewThreads": threads}}}})


def _last_edit(call: Call, variables: Json) -> Response:
    """Who last edited an issue, and when. The variables are `owner`, `name` and `number`."""
    repository = call.site.repository(f"{variables.get('owner')}/{variables.get('name')}")
    call.actor.authorize(repository, "issues", "read", "read")
    edited = found(repository.issues.get(variables.get("number", 0))).edited
    shape = {"lastEditedAt": edited and edited[0], "editor": edited and {"login": edited[1].login}}
    return call.reply({"data": {"repository": {"issueOrPullRequest": shape}}})


def _protection(call: Call, variables: Json) -> Response:
    """A branch's protection rule. The variables are `owner`, `name` and `ref`."""
    repository = call.site.repository(f"{variables.get('owner')}/{variables.get('name')}")
    call.actor.authorize(repository, "contents", "read", "read")
    branch = str(variables.get("ref")).removeprefix("refs/heads/")
    rule = {"requiresSignatures": True} if branch in call.site.faults.protected_by_signatures else None
    ref = {"refUpdateRule": rule} if branch in repository.git.branches() else None
    return call.reply({"data": {"repository": {"ref": ref}}})


@endpoints("POST /graphql")
def graphql(call: Call) -> Response:
    """Answer a query. As on GitHub, an error comes with status 200."""
    fields = call.body(_Query)
    queries = {"reviewThreads": _review_threads, "lastEditedAt": _last_edit, "refUpdateRule": _protection}
    for name, answer in queries.items():
        if name in fields["query"]:
            return answer(call, fields.get("variables") or {})
    mutation = _MUTATION.match(fields["query"])
    if mutation is None:
        message = "The stand-in does not know this query or mutation."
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
