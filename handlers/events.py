"""What happened on GitHub, as small models that tolerate the fields they do not know."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, StringConstraints, TypeAdapter

from stages.toolkit.base.json_object import Json

START_LABEL = "arcus:start"
LIFECYCLE = frozenset({"installation", "installation_repositories", "repository"})  # where Arcus works may have changed

# The labels that an issue is opened with land a moment after the issue itself.
OPENING = timedelta(seconds=2)
_TIMESTAMP: TypeAdapter[datetime] = TypeAdapter(AwareDatetime)

Lowered = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)]


class RepositoryInfo(BaseModel, frozen=True):
    id: int
    full_name: str
    default_branch: str
    clone_url: str
    html_url: str


class Actor(BaseModel, frozen=True):
    login: str
    type: str = "User"

    @property
    def is_bot(self) -> bool:
        return self.type == "Bot" or self.login.endswith("[bot]")


class Event(BaseModel, frozen=True):
    id: str  # the same however, and however often, the act arrives
    installation_id: int
    repository: RepositoryInfo
    sender: Actor
    number: int
    on_pull_request: bool
    at: AwareDatetime


class Labeled(Event, frozen=True):
    label: Lowered
    labels: tuple[Lowered, ...]


class Unlabeled(Event, frozen=True):
    label: Lowered


class Closed(Event, frozen=True):
    merged: bool


class Transferred(Event, frozen=True):
    """The issue has left for another repository, or was deleted."""


class Commented(Event, frozen=True):
    comment_id: int
    body: str


class Reviewed(Event, frozen=True):
    review_id: int
    state: Lowered  # approved, changes_requested or commented
    body: str
    commit: str


class PullRequestChanged(Event, frozen=True):
    action: Literal["opened", "synchronize", "ready_for_review", "reopened"]
    head_sha: str
    draft: bool


class ButtonClicked(Event, frozen=True):
    """`number` is the run's issue. GitHub does not say when a button was clicked, so `at` is when the click came."""

    identifier: str
    external_id: str
    check_name: str

    @property
    def wait_id(self) -> str:
        """The wait that the button was shown for. Arcus gives a check the external id ISSUE:WAIT."""
        return self.external_id.partition(":")[2].partition(":")[0]


class RerunAsked(Event, frozen=True):
    """GitHub's own Re-run button, on one of Arcus's checks or on all."""


def parse_event(trimmed: Json) -> Event | None:
    """Read a webhook's payload, whose name is under "event". None if it means nothing here or lacks a part."""
    try:
        read = _READERS.get((trimmed["event"], trimmed["action"]))
        return read(trimmed) if read else None
    except (KeyError, TypeError, ValueError, AttributeError):
        return None


def _subject(payload: Json) -> Json:
    """The issue or pull request that the event is about."""
    subject: Json = payload.get("pull_request") or payload["issue"]
    return subject


def _common(payload: Json, act: str, at: object) -> Json:
    """The fields that every `Event` has."""
    subject = _subject(payload)
    return {
        "id": f"{payload['repository']['id']}#{subject['number']}:{act}",
        "installation_id": payload["installation"]["id"],
        "repository": payload["repository"],
        "sender": payload["sender"],
        "number": subject["number"],
        "on_pull_request": any(part.get("pull_request") is not None for part in (payload, subject)),
        "at": at,
    }


def _timed(payload: Json, act: str, timestamp: object) -> Json:
    """The common fields of an event that GitHub gives no id, so that its time must tell it apart."""
    at = _TIMESTAMP.validate_python(timestamp)
    return _common(payload, f"{act}:{at.timestamp():.0f}", at)


def label_name(label: Json) -> str:
    return str(label["name"]).strip().lower()


def _labels(payload: Json) -> tuple[str, ...]:
    return tuple(label_name(label) for label in _subject(payload).get("labels") or ())


def _labeled_at(payload: Json, label: str, at: datetime) -> Labeled:
    labels = tuple(dict.fromkeys((*_labels(payload), label)))
    return Labeled(**_timed(payload, f"labeled:{label}", at), label=label, labels=labels)


def _labeled(payload: Json) -> Labeled:
    subject = _subject(payload)
    updated = _TIMESTAMP.validate_python(subject["updated_at"])
    created = _TIMESTAMP.validate_python(subject.get("created_at") or updated)
    came_with_the_issue = updated - created <= OPENING
    return _labeled_at(payload, label_name(payload["label"]), created if came_with_the_issue else updated)


def _opened(payload: Json) -> Event | None:
    if START_LABEL in _labels(payload):
        return _labeled_at(payload, START_LABEL, _subject(payload)["created_at"])
    return _changed(payload) if payload["event"] == "pull_request" else None


def _unlabeled(payload: Json) -> Unlabeled:
    label = label_name(payload["label"])
    return Unlabeled(**_timed(payload, f"unlabeled:{label}", _subject(payload)["updated_at"]), label=label)


def _closed(payload: Json) -> Closed:
    subject = _subject(payload)
    at = subject.get("closed_at") or subject["updated_at"]
    return Closed(**_timed(payload, "closed", at), merged=bool(subject.get("merged") or subject.get("merged_at")))


def _transferred(payload: Json) -> Transferred:
    return Transferred(**_common(payload, "transferred", payload["received_at"]))


def _commented(payload: Json) -> Commented:
    comment = payload["comment"]
    common = _common(payload, f"comment:{comment['id']}", comment["created_at"])
    return Commented(**common, comment_id=comment["id"], body=comment.get("body") or "")


def _reviewed(payload: Json) -> Reviewed:
    review = payload["review"]
    return Reviewed(
        **_common(payload, f"review:{review['id']}", review["submitted_at"]),
        review_id=review["id"],
        state=review["state"],
        body=review.get("body") or "",
        commit=review["commit_id"],
    )


def _changed(payload: Json) -> PullRequestChanged:
    pull, action = payload["pull_request"], payload["action"]
    head = pull["head"]["sha"]
    common = _timed(payload, f"{action}:{head}", pull["created_at" if action == "opened" else "updated_at"])
    return PullRequestChanged(**common, action=action, head_sha=head, draft=bool(pull.get("draft")))


def _clicked(payload: Json) -> ButtonClicked:
    check, identifier = payload["check_run"], payload["requested_action"]["identifier"]
    number, _, wait = check["external_id"].partition(":")
    act = f"button:{check['id']}:{wait}:{identifier}:{payload['sender']['login']}"
    common = _common(payload | {"issue": {"number": int(number)}}, act, payload["received_at"])
    return ButtonClicked(**common, identifier=identifier, external_id=check["external_id"], check_name=check["name"])


def _rerequested(payload: Json) -> RerunAsked | None:
    if check := payload.get("check_run"):
        number = int(check["external_id"].partition(":")[0])
    elif pulls := payload["check_suite"]["pull_requests"]:
        number = pulls[0]["number"]
    else:  # a fork's suite names none
        return None
    at = payload["received_at"]
    return RerunAsked(**_common(payload | {"issue": {"number": number}}, f"rerun:{at}", at))


_READERS: dict[tuple[str, str], Callable[[Json], Event | None]] = {
    ("issues", "opened"): _opened,
    ("issues", "labeled"): _labeled,
    ("issues", "unlabeled"): _unlabeled,
    ("issues", "closed"): _closed,
    ("issues", "transferred"): _transferred,
    ("issues", "deleted"): _transferred,
    ("issue_comment", "created"): _commented,
    ("pull_request", "opened"): _opened,
    ("pull_request", "labeled"): _labeled,
    ("pull_request", "unlabeled"): _unlabeled,
    ("pull_request", "closed"): _closed,
    ("pull_request", "synchronize"): _changed,
    ("pull_request", "ready_for_review"): _changed,
    ("pull_request", "reopened"): _changed,
    ("pull_request_review", "submitted"): _reviewed,
    ("check_run", "requested_action"): _clicked,
    ("check_run", "rerequested"): _rerequested,
    ("check_suite", "rerequested"): _rerequested,
}
ROUTED = frozenset(_READERS)  # (event, action)
