"""Issues and their events. As on GitHub, a pull request is an issue too."""

from functools import partial

from githubkit_schemas.v2026_03_10 import models
from starlette.responses import Response

from bot.demo.github import activity
from bot.demo.github.api.relations import attach, check_room, issue_with_id
from bot.demo.github.call import Call, Endpoints
from bot.demo.github.errors import check_text
from bot.demo.github.shapes.issues import event_json, issue_json

endpoints = Endpoints("issues")


@endpoints("GET /issues")
def list_issues(call: Call) -> Response:
    labels = {name.strip().casefold() for name in call.query("labels").split(",") if name}
    issues = [
        issue
        for issue in call.repository.issues.values()
        if call.query("state", "open") in {"all", issue.state}
        and call.query("creator") in {"", issue.user.login}
        and labels <= {label.name.casefold() for label in issue.labels}
    ]
    return call.page(call.ordered(call.since(issues), "desc"), issue_json)


@endpoints("POST /issues", role="read")
def create_issue(call: Call) -> Response:
    site, repository = call.site, call.repository
    fields = call.body(models.ReposOwnerRepoIssuesPostBody)
    check_text("Issue", fields, required="title")
    names = fields.get("labels") if call.holds(repository, "write") else None  # Anyone else's are silently dropped.
    labels = activity.named_labels(site, repository, names or [])
    parent_id = fields.get("parent_issue_id") if site.faults.links_issues else None
    if parent := issue_with_id(call, parent_id) if parent_id else None:
        check_room(parent)
    issue = site.add_issue(repository, call.user, str(fields["title"]), fields.get("body"))
    if parent:
        attach(parent, issue)
    issue.labels = labels
    activity.announce(site, issue, call.user, "opened")
    for label in labels:
        activity.announce_label(site, issue, call.user, "labeled", label)
    return call.reply(issue_json(issue), 201)


@endpoints("GET /issues/{number:int}")
def get_issue(call: Call) -> Response:
    return call.reply(call.with_html(issue_json(call.issue)))


@endpoints("PATCH /issues/{number:int}", role="read")
def update_issue(call: Call) -> Response:
    site, issue = call.site, call.issue
    fields = call.body(models.ReposOwnerRepoIssuesIssueNumberPatchBody)
    call.require_author_or("write" if fields.keys() & {"title", "body"} else "triage", issue.user)
    labels = issue.labels
    if fields.get("labels") is not None and call.holds(issue.repository, "triage"):
        labels = activity.named_labels(site, issue.repository, fields["labels"])
    activity.edit(site, issue, call.user, fields)
    activity.set_labels(site, issue, call.user, labels)
    return call.reply(issue_json(issue))


@endpoints("GET /issues/{number:int}/events")
def list_events(call: Call) -> Response:
    return call.page(call.issue.events, partial(event_json, call.issue))


@endpoints("GET /issues/events")
def list_repository_events(call: Call) -> Response:
    issues = {event: issue for issue in call.repository.issues.values() for event in issue.events}
    return call.page(
        call.ordered(list(issues), "desc"),
        lambda event: event_json(issues[event], event) | {"issue": issue_json(issues[event])},
    )
