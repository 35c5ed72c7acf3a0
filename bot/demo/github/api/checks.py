"""Check runs, their annotations and their buttons."""

from functools import partial

from githubkit_schemas.v2026_03_10 import models
from starlette.responses import Response

from bot.demo.github.api.commits import resolve
from bot.demo.github.call import Call, Endpoints, validated
from bot.demo.github.errors import ApiError, found, invalid
from bot.demo.github.shapes.checks import annotation_json, check_run_json
from bot.demo.github.state import CheckRunRecord, now
from stages.toolkit.base.json_object import Json

MAX_BYTES, MAX_TITLE_CHARACTERS = 65_535, 255
endpoints = Endpoints("checks")
_PLAIN_FIELDS = ("name", "status", "conclusion", "started_at", "completed_at", "external_id", "details_url")


def _check(call: Call) -> CheckRunRecord:
    return found(call.repository.check_runs.get(call["id"]))


def _announce(call: Call, check: CheckRunRecord, action: str, **details: object) -> None:
    payload = {"check_run": check_run_json(call.site.app, check), **details}
    call.site.emit("check_run", action, call.repository, call.user, payload)


def _fields(call: Call, **known: str) -> Json:
    """Validate an update as a creation, with the name and commit that the check run already has."""
    if not call.actor.is_app:
        raise ApiError(403, "You must authenticate via a GitHub App.")
    fields: Json = known | call.body(models.EmptyObject)
    if fields.get("conclusion") == "stale":
        raise invalid("CheckRun", "Only GitHub can mark a check run as stale", field="conclusion")
    if fields.get("conclusion") or fields.get("completed_at") or fields.get("status") == "completed":
        fields = {**fields, "status": "completed", "completed_at": fields.get("completed_at") or now()}
        validated(models.ReposOwnerRepoCheckRunsPostBodyOneof0, fields)
    else:
        validated(models.ReposOwnerRepoCheckRunsPostBodyOneof1, fields)
        fields |= {"conclusion": None, "completed_at": None} if fields.get("status") else {}
    _check_output(fields.get("output") or {})
    return fields


def _check_output(output: Json) -> None:
    annotations = output.get("annotations") or []
    for part in (output, *annotations):
        for name in ("summary", "message", "raw_details"):
            if len((part.get(name) or "").encode()) > MAX_BYTES:
                raise invalid("CheckRun", f"{name} exceeds a maximum bytesize of {MAX_BYTES}", field=name)
    for annotation in annotations:
        start, end = annotation["start_line"], annotation["end_line"]
        if not 1 <= start <= end:
            raise invalid("CheckRun", "start_line must be from 1 to end_line", field="annotations")
        if start != end and (annotation.get("start_column") or annotation.get("end_column")):
            raise invalid("CheckRun", "Columns are allowed only on a single line", field="annotations")
        if len(annotation.get("title") or "") > MAX_TITLE_CHARACTERS:
            raise invalid(
                "CheckRun", f"title is too long (maximum is {MAX_TITLE_CHARACTERS} characters)", field="annotations"
            )


def _apply(check: CheckRunRecord, fields: Json) -> None:
    output = dict(fields.get("output") or {})
    check.fields |= {name: fields[name] for name in _PLAIN_FIELDS if name in fields}
    check.annotations += output.pop("annotations", None) or []  # Appended, so a repeated update doubles them.
    check.output |= output
    check.actions = fields.get("actions", check.actions) or []


@endpoints("POST /check-runs")
def create_check_run(call: Call) -> Response:
    fields = _fields(call)
    defaults = {"status": "queued", "started_at": now(), "external_id": "", "details_url": call.site.origin.url}
    sha = resolve(call, fields["head_sha"], status=422)
    if sha != fields["head_sha"]:
        raise invalid("CheckRun", "head_sha must be a commit's full SHA", code="invalid", field="head_sha")
    check = CheckRunRecord(call.repository, sha, dict.fromkeys(_PLAIN_FIELDS) | defaults, id=call.site.next_id())
    _apply(check, fields)
    call.repository.check_runs[check.id] = check
    _announce(call, check, "created")
    if fields.get("conclusion"):
        _announce(call, check, "completed")
    return call.reply(check_run_json(call.site.app, check), 201)


@endpoints("PATCH /check-runs/{id:int}")
def update_check_run(call: Call) -> Response:
    check = _check(call)
    fields = _fields(call, name=check.fields["name"], head_sha=check.head_sha)
    _apply(check, fields)
    if fields.get("conclusion"):
        _announce(call, check, "completed")
    return call.reply(check_run_json(call.site.app, check))


@endpoints("GET /check-runs/{id:int}")
def get_check_run(call: Call) -> Response:
    return call.reply(check_run_json(call.site.app, _check(call)))


@endpoints("GET /check-runs/{id:int}/annotations")
def list_annotations(call: Call) -> Response:
    check = _check(call)
    return call.page(check.annotations, partial(annotation_json, check))


@endpoints("GET /commits/{ref:path}/check-runs")
def list_check_runs(call: Call) -> Response:
    sha = resolve(call, call["ref"], status=422)
    checks = [check for check in call.repository.check_runs.values() if check.head_sha == sha]
    if call.query("filter", "latest") == "latest":
        checks = list({check.fields["name"]: check for check in checks}.values())
    checks = [
        check
        for check in checks
        if call.query("check_name") in {"", check.fields["name"]}
        and call.query("status") in {"", check.fields["status"]}
        and call.query("app_id") in {"", str(call.site.app.id)}
    ]
    return call.page(call.ordered(checks, "desc"), partial(check_run_json, call.site.app), "check_runs")


@endpoints("POST /check-runs/{id:int}/actions/{identifier}", role="read")
def click(call: Call) -> Response:
    """Click a check's button. GitHub has no such endpoint. Anyone may click, so that it is Arcus that must refuse."""
    check, identifier = _check(call), call["identifier"]
    if check.fields["status"] != "completed" or all(action["identifier"] != identifier for action in check.actions):
        raise ApiError(404, f"The check run shows no button {identifier}. Buttons appear once it is completed.")
    _announce(call, check, "requested_action", requested_action={"identifier": identifier})
    return Response(status_code=204)


@endpoints("POST /check-runs/{id:int}/rerequest")
def rerequest(call: Call) -> Response:
    _announce(call, _check(call), "rerequested")
    return call.reply({}, 201)
