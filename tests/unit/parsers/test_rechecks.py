import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.server.ingress.trimming import Malformed, trim
from handlers.rechecks import parse_recheck
from tests.support.payloads import payload, pull_request
from tests.unit.parsers.test_events import JSON, REVIEW


def push(**fields):
    sent = payload("", ref="refs/heads/release/2", after="abc123", created=False, deleted=False) | fields
    del sent["action"]
    return "push", sent


def status(state="error"):
    return "status", push(id=7, sha="abc123", state=state)[1]


def check(**fields):
    return "check_run", payload(
        "completed", check_run={"id": 5, "name": "CI", "pull_requests": [{"number": 4}]} | fields
    )


BOTS_REVIEW = "pull_request_review", payload("submitted", "helper[bot]", pull_request=pull_request(), review=REVIEW)


@pytest.mark.parametrize(
    ("delivery", "base", "pulls"),
    [(push(), "release/2", ()), (check(), None, (4,)), (BOTS_REVIEW, None, (pull_request()["number"],))],
)
def test_a_recheck_says_which_pull_requests_it_concerns(delivery, base, pulls):
    recheck = parse_recheck(trim(*delivery, 0))
    assert (recheck.base, recheck.pull_requests) == (base, pulls)


@pytest.mark.parametrize(
    "delivery",
    [
        status("pending"),
        push(ref="refs/tags/v1"),
        push(deleted=True),
        check(pull_requests=[]),
        check(name="Arcus / proof"),
    ],
)
def test_what_cannot_concern_one_is_dropped_at_the_door(delivery):
    assert trim(*delivery, 0) is None


@settings(derandomize=True, max_examples=150)
@given(st.sampled_from([push(), check(), status(), BOTS_REVIEW]), JSON, st.data())
def test_any_part_may_be_of_another_shape(delivery, junk, data):
    event, sent = delivery
    try:
        trimmed = trim(event, sent | {data.draw(st.sampled_from(sorted(sent))): junk}, 0)
    except Malformed:
        return
    recheck = trimmed and parse_recheck(trimmed)
    assert not recheck or recheck.base is not None or recheck.pull_requests or recheck.commit is not None
