"""The labels of a repository and of its issues."""

import re
from functools import partial

from githubkit_schemas.v2026_03_10 import models
from starlette.responses import JSONResponse, Response

from bot.demo.github.activity import ensure_label, named_labels, set_labels
from bot.demo.github.call import Call, Endpoints, validated
from bot.demo.github.errors import found, invalid
from bot.demo.github.shapes.issues import label_json
from bot.demo.github.state import LabelRecord

MAX_DESCRIPTION_CHARACTERS = 100
endpoints = Endpoints("issues|pull_requests")


@endpoints("GET /labels")
def list_labels(call: Call) -> Response:
    return call.page(call.repository.labels, partial(label_json, call.repository))


@endpoints("POST /labels")
def create_label(call: Call) -> Response:
    fields = call.body(models.ReposOwnerRepoLabelsPostBody)
    color, description = fields.get("color") or LabelRecord.color, fields.get("description")
    if call.repository.label(fields["name"]):
        raise invalid("Label", "name already exists", code="already_exists", field="name")
    if not re.fullmatch("[0-9a-fA-F]{6}", color):
        raise invalid("Label", "color must be six hexadecimal digits", code="invalid", field="color")
    if len(description or "") > MAX_DESCRIPTION_CHARACTERS:
        raise invalid("Label", f"description is too long (maximum is {MAX_DESCRIPTION_CHARACTERS} characters)")
    label = ensure_label(call.site, call.repository, fields["name"])
    label.color, label.description = color, description
    return call.reply(label_json(call.repository, label), 201)


@endpoints("GET /labels/{name:path}")
def get_label(call: Call) -> Response:
    return call.reply(label_json(call.repository, found(call.repository.label(call["name"]))))


@endpoints("DELETE /labels/{name:path}")
def delete_label(call: Call) -> Response:
    label = found(call.repository.label(call["name"]))
    for issue in call.repository.issues.values():
        set_labels(call.site, issue, call.user, [each for each in issue.labels if each is not label])
    call.repository.labels.remove(label)
    return Response(status_code=204)


@endpoints("GET /issues/{number:int}/labels")
def list_issue_labels(call: Call) -> Response:
    return call.page(call.issue.labels, partial(label_json, call.repository))


@endpoints("POST /issues/{number:int}/labels", role="triage")
def add_labels(call: Call) -> Response:
    return _set(call, call.issue.labels + _requested(call))


@endpoints("PUT /issues/{number:int}/labels", role="triage")
def replace_labels(call: Call) -> Response:
    return _set(call, _requested(call))


@endpoints("DELETE /issues/{number:int}/labels", role="triage")
def remove_all_labels(call: Call) -> Response:
    _set(call, [])
    return Response(status_code=204)


@endpoints("DELETE /issues/{number:int}/labels/{name:path}", role="triage")
def remove_label(call: Call) -> Response:
    label = call.repository.label(call["name"])
    found(label if label in call.issue.labels else None, "Label does not exist")
    return _set(call, [each for each in call.issue.labels if each is not label])


def _requested(call: Call) -> list[LabelRecord]:
    """The labels in a request: names or objects, bare or under "labels", as an issue's own field takes them."""
    body = call.json()
    names = body.get("labels", []) if isinstance(body, dict) else body
    fields = validated(models.ReposOwnerRepoIssuesIssueNumberPatchBody, {"labels": names})
    return named_labels(call.site, call.issue.repository, fields["labels"] or [])


def _set(call: Call, labels: list[LabelRecord]) -> Response:
    set_labels(call.site, call.issue, call.user, labels)
    return JSONResponse([label_json(call.repository, label) for label in call.issue.labels])
