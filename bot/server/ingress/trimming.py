"""Cuts a webhook's payload down to what `handlers.events` reads, and drops those that cannot matter."""

from typing import Any

from handlers.events import LIFECYCLE, ROUTED, START_LABEL, label_name
from handlers.rechecks import RECHECK_EVENTS
from stages.toolkit.base.json_object import Json

_OWN_CHECK_PREFIX = "Arcus / "
_SUBJECT_FIELDS = ("number", "created_at", "updated_at", "closed_at")
# For the events whose facts stand at the top of the payload.
_TOP_LEVEL_FIELDS = {"push": ("ref", "after"), "status": ("id", "sha")}
_KEPT_FIELDS = {
    "installation": ("id",),
    "repository": ("id", "full_name", "default_branch", "clone_url", "html_url"),
    "sender": ("login", "type"),
    "issue": _SUBJECT_FIELDS,
    "pull_request": (*_SUBJECT_FIELDS, "merged", "merged_at", "draft"),
    "label": ("name",),
    "comment": ("id", "body", "created_at"),
    "review": ("id", "body", "state", "commit_id", "submitted_at"),
    "check_run": ("id", "name", "external_id", "completed_at"),
    "check_suite": ("id",),
    "requested_action": ("identifier",),
}


class Malformed(Exception):
    """The payload does not have the shape that GitHub gives this event."""


def trim(event: str, payload: Any, received_at: float) -> Json | None:
    try:
        kind = (event, payload.get("action"))
        if event in LIFECYCLE:
            return {"event": event, "repository": {}}
        needs_recheck = kind in RECHECK_EVENTS and _needs_recheck(event, payload)
        if not (needs_recheck or (kind in ROUTED and _needs_routing(event, payload))):
            return None
        return {"event": event, "action": kind[1], "received_at": received_at} | _parts(event, payload)
    except KeyError as error:
        raise Malformed(f"The payload has no {error}.") from None
    except (TypeError, AttributeError):
        raise Malformed("The payload does not have the shape of this event.") from None


def _needs_recheck(event: str, payload: Json) -> bool:
    if event == "push":
        return payload["ref"].startswith("refs/heads/") and not (payload["created"] or payload["deleted"])
    if event == "status":
        return payload["state"] in ("failure", "error")
    if event == "check_run":
        check = payload["check_run"]
        return bool(check.get("pull_requests")) and not check["name"].startswith(_OWN_CHECK_PREFIX)
    return True


def _needs_routing(event: str, payload: Json) -> bool:
    action = payload["action"]
    # Bots never steer, but a merge queue merges and a formatter pushes.
    if payload["sender"].get("type") == "Bot" and action not in ("closed", "transferred", "deleted", "synchronize"):
        return False
    if action in ("labeled", "unlabeled"):
        return bool(payload.get("label")) and label_name(payload["label"]).startswith("arcus:")
    if (event, action) == ("issues", "opened"):
        return any(label_name(label) == START_LABEL for label in payload["issue"].get("labels") or ())
    return True


def _parts(event: str, payload: Json) -> Json:
    if "installation" not in payload:
        raise Malformed("The payload names no installation. Set this address as the App's webhook, not a repository's.")
    parts: Json = {
        name: {field: part.get(field) for field in fields if field in part}
        for name, fields in _KEPT_FIELDS.items()
        if (part := payload.get(name)) is not None
    }
    subject = next((name for name in ("pull_request", "issue") if name in parts), None)
    checked = next((name for name in ("check_run", "check_suite") if name in parts), None)
    if subject:
        parts[subject]["labels"] = [{"name": label["name"]} for label in payload[subject].get("labels") or ()]
    if subject == "pull_request":
        parts[subject]["head"] = {"sha": payload[subject]["head"]["sha"]}
    elif subject == "issue" and payload[subject].get("pull_request") is not None:
        parts[subject]["pull_request"] = {}
    elif checked:
        pulls = payload[checked].get("pull_requests") or ()
        parts[checked]["pull_requests"] = [{"number": pull["number"]} for pull in pulls]
    elif event in _TOP_LEVEL_FIELDS:
        parts |= {field: payload[field] for field in _TOP_LEVEL_FIELDS[event]}
    if "repository" not in parts or not (subject or checked or event in _TOP_LEVEL_FIELDS):
        raise Malformed("The payload does not say which repository, issue or pull request it is about.")
    return parts
