import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.server.ingress.trimming import Malformed, trim
from handlers.events import (
    ROUTED,
    ButtonClicked,
    Closed,
    Commented,
    Event,
    Labeled,
    PullRequestChanged,
    RerunAsked,
    Reviewed,
    Unlabeled,
    parse_event,
)
from tests.support.payloads import LATER, NOON, commented, issue, payload, pull_request

START = {"name": "arcus:start"}
REVIEW = {"id": 9, "state": "CHANGES_REQUESTED", "body": None, "commit_id": "abc123", "submitted_at": LATER}
CLICK = {
    "check_run": {"id": 5, "name": "Arcus / plan", "external_id": "12:3fa9c1"},
    "requested_action": {"identifier": "approve"},
}
EVENTS = [
    (
        "issues",
        payload("labeled", issue=issue("bug", "Arcus:Start"), label={"name": "Arcus:Start"}),
        Labeled,
        {"label": "arcus:start", "labels": ("bug", "arcus:start"), "on_pull_request": False, "number": 3},
    ),
    ("pull_request", payload("labeled", pull_request=pull_request(), label=START), Labeled, {"on_pull_request": True}),
    ("pull_request", payload("opened", pull_request=pull_request("arcus:start")), Labeled, {"label": "arcus:start"}),
    ("check_run", payload("rerequested", check_run=CLICK["check_run"]), RerunAsked, {"number": 12}),
    ("check_suite", payload("rerequested", check_suite={"pull_requests": [{"number": 4}]}), RerunAsked, {"number": 4}),
    ("issues", payload("unlabeled", issue=issue(), label=START), Unlabeled, {"label": "arcus:start"}),
    ("issues", payload("closed", issue=issue(closed_at=LATER)), Closed, {"merged": False}),
    ("pull_request", payload("closed", "queue[bot]", pull_request=pull_request(merged=True)), Closed, {"merged": True}),
    ("issue_comment", commented("hi", 8), Commented, {"body": "hi", "comment_id": 8, "on_pull_request": False}),
    ("issue_comment", commented(pull_request={"url": "…"}), Commented, {"on_pull_request": True}),
    (
        "pull_request_review",
        payload("submitted", pull_request=pull_request(), review=REVIEW),
        Reviewed,
        {"review_id": 9, "state": "changes_requested", "body": "", "commit": "abc123"},
    ),
    (
        "pull_request",
        payload("synchronize", pull_request=pull_request()),
        PullRequestChanged,
        {"action": "synchronize", "head_sha": "abc123", "draft": True},
    ),
    ("pull_request", payload("opened", pull_request=pull_request()), PullRequestChanged, {"action": "opened"}),
    (
        "check_run",
        payload("requested_action", **CLICK),
        ButtonClicked,
        {"number": 12, "identifier": "approve", "external_id": "12:3fa9c1", "check_name": "Arcus / plan"},
    ),
]


def receive(name, body, at=1_800_000_000.0):
    return parse_event(orjson.loads(orjson.dumps(trim(name, body, at))))


@pytest.mark.parametrize(("name", "body", "kind", "fields"), EVENTS)
def test_an_event_survives_trimming_and_keeps_its_id_when_redelivered(name, body, kind, fields):
    event = receive(name, body)

    assert type(event) is kind
    assert {field: getattr(event, field) for field in fields} == fields
    assert (event.installation_id, event.repository.default_branch) == (7, "release/2.x")
    # Nothing tells a second Re-run from the first but its delivery, which the inbox takes only once.
    assert (receive(name, body, at=1_900_000_000.0).id == event.id) != isinstance(event, RerunAsked)


@pytest.mark.parametrize("labelled_at", [NOON, "2027-01-04T12:00:01Z", "2027-01-04T13:00:00+01:00"])
def test_opening_with_the_label_is_one_act(labelled_at):
    opened = receive("issues", payload("opened", issue=issue("arcus:start", updated_at=NOON)))
    labeled = receive("issues", payload("labeled", issue=issue("arcus:start", updated_at=labelled_at), label=START))

    assert opened == labeled


def test_labelling_again_later_is_another_act():
    first = receive("issues", payload("opened", issue=issue("arcus:start")))
    second = receive("issues", payload("labeled", issue=issue("arcus:start"), label=START))

    assert first.id != second.id


def test_one_persons_click_does_not_use_up_anothers():
    clicks = {receive("check_run", payload("requested_action", who, **CLICK)).id for who in ("outsider", "maintainer")}

    assert len(clicks) == 2


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("issue_comment", commented(sender="arcus[bot]")),
        ("issue_comment", commented() | {"action": "edited"}),
        ("issues", payload("labeled", issue=issue("arcus:start", "bug"), label={"name": "bug"})),
        ("issues", payload("opened", issue=issue("bug"))),
        ("ping", {"zen": "Keep it logically awesome."}),
    ],
)
def test_what_cannot_matter_is_dropped(name, body):
    assert trim(name, body, 0) is None


def test_a_button_of_a_check_that_names_no_run_means_nothing():
    click = CLICK | {"check_run": CLICK["check_run"] | {"external_id": ""}}

    assert receive("check_run", payload("requested_action", **click)) is None


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "name", "sha"]), inner),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=400)
@given(st.sampled_from(EVENTS), st.sampled_from(sorted(ROUTED)), JSON, st.data())
def test_a_damaged_payload_is_refused_or_read_and_never_crashes(sample, route, damage, data):
    name, body = sample[0], orjson.loads(orjson.dumps(sample[1]))
    if data.draw(st.booleans()):
        name, body["action"] = route
    part = data.draw(st.sampled_from([body, *(value for value in body.values() if isinstance(value, dict))]))
    part[data.draw(st.sampled_from(sorted(part)))] = damage
    try:
        trimmed = trim(name, body, 0)
    except Malformed:
        return
    assert trimmed is None or isinstance(parse_event(trimmed), Event | None)
