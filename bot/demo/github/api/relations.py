"""Sub-issues and dependencies. Both name the other issue by its id, and not by its number."""

from githubkit_schemas.v2026_03_10 import models
from starlette.responses import Response

from bot.demo.github.call import Call, Endpoints
from bot.demo.github.errors import ApiError, found, invalid
from bot.demo.github.shapes.issues import issue_json
from bot.demo.github.state import Issue

MAX_SUB_ISSUES = 100
endpoints = Endpoints("issues")


def _subject(call: Call) -> Issue:
    if not call.site.faults.links_issues:
        raise ApiError(404, "Not Found")
    return call.issue


def issue_with_id(call: Call, issue_id: int) -> Issue:
    issues = (issue for repository in call.site.repositories.values() for issue in repository.issues.values())
    return found(next((issue for issue in issues if issue.id == issue_id and not issue.pull), None))


def check_room(parent: Issue) -> None:
    if len(parent.sub_issues) >= MAX_SUB_ISSUES:
        raise invalid("Issue", f"Parent cannot have more than {MAX_SUB_ISSUES} sub-issues", field="sub_issue_id")


def attach(parent: Issue, child: Issue) -> None:
    if child.parent:
        child.parent.sub_issues.remove(child)
    child.parent = parent
    parent.sub_issues.append(child)


def _descends_from(issue: Issue | None, ancestor: Issue) -> bool:
    return issue is not None and (issue is ancestor or _descends_from(issue.parent, ancestor))


@endpoints("GET /issues/{number:int}/sub_issues")
def list_sub_issues(call: Call) -> Response:
    return call.page(_subject(call).sub_issues, issue_json)


@endpoints("POST /issues/{number:int}/sub_issues", role="triage")
def add_sub_issue(call: Call) -> Response:
    parent, fields = _subject(call), call.body(models.ReposOwnerRepoIssuesIssueNumberSubIssuesPostBody)
    child = issue_with_id(call, fields["sub_issue_id"])
    if child.parent is parent or (child.parent and not fields.get("replace_parent")):
        message = "Issue may not contain duplicate sub-issues and Sub issue may only have one parent"
        raise invalid("Issue", message, field="sub_issue_id")
    if _descends_from(parent, child):
        raise invalid("Issue", "Sub issue may not create a circular dependency", field="sub_issue_id")
    check_room(parent)
    attach(parent, child)
    return call.reply(issue_json(parent), 201)


@endpoints("GET /issues/{number:int}/dependencies/blocked_by")
def list_blockers(call: Call) -> Response:
    return call.page(_subject(call).blocked_by, issue_json)


@endpoints("POST /issues/{number:int}/dependencies/blocked_by", role="triage")
def add_blocker(call: Call) -> Response:
    """Add a dependency. A cycle is let through, since GitHub does not promise to refuse one."""
    issue, fields = _subject(call), call.body(models.ReposOwnerRepoIssuesIssueNumberDependenciesBlockedByPostBody)
    blocker = issue_with_id(call, fields["issue_id"])
    if blocker is issue or blocker in issue.blocked_by:
        raise invalid("Issue", "Target issue has already been taken", field="issue_id")
    issue.blocked_by.append(blocker)
    return call.reply(issue_json(issue), 201)
