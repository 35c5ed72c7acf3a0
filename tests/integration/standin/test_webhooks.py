from types import SimpleNamespace

import pytest
from githubkit.webhooks import verify
from starlette.requests import Request
from starlette.responses import Response

from bot.demo.github.server import StandInGitHub


@pytest.fixture
async def receiver(github, tmp_path):
    receiver = SimpleNamespace(status=202, requests=[], comments=[])

    async def endpoint(scope, receive, send):
        request = Request(scope, receive)
        receiver.requests.append((request.headers, await request.body()))
        receiver.comments.append((await request.json())["comment"]["body"])
        await Response(status_code=receiver.status)(scope, receive, send)

    host = StandInGitHub(tmp_path / "host")
    async with host.serving(mounts={"/app": endpoint}):
        github.webhook_url = f"{host.url}/app/webhook"
        yield receiver


async def test_deliveries_are_signed(github, receiver, person):
    await person.comment(1, "Grüße")
    await github.settled()
    [(headers, body)] = receiver.requests
    assert headers["x-github-event"] == "issue_comment"
    assert headers["x-hub-signature-256"].startswith("sha256=")
    assert verify(github.webhook_secret, body, headers["x-hub-signature-256"])


async def test_a_failed_delivery_waits_for_redelivery_and_keeps_its_guid(github, receiver, person):
    receiver.status = 503
    await person.comment(1, "One")
    await github.settled()
    [delivery] = github.deliveries
    assert delivery.statuses == [503]
    receiver.status = 202
    await github.redeliver(delivery)
    assert delivery.statuses == [503, 202]
    assert [headers["x-github-delivery"] for headers, _ in receiver.requests] == [delivery.guid] * 2


async def test_a_delivery_to_a_closed_port_records_zero(github, person, tmp_path):
    other = StandInGitHub(tmp_path / "other")
    with other.bind():
        github.webhook_url = other.url
        await person.comment(1, "Anyone there?")
        await github.settled()
    assert github.deliveries[0].statuses == [0]


async def test_deliveries_can_be_dropped_repeated_and_reordered(github, receiver, person):
    github.faults.drop("issues.*")
    github.faults.drop("issue_comment.created")
    github.faults.hold(times=2)
    github.faults.repeat()
    for body in ("dropped", "held first", "held second", "repeated", "plain"):
        await person.comment(1, body)
    await github.release(reverse=True)
    assert receiver.comments == ["repeated", "repeated", "plain", "held second", "held first"]
