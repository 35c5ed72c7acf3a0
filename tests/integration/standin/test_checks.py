import pytest

from bot.demo.person import CallRefused

NOTE = {"path": "shop/cart.py", "start_line": 1, "end_line": 2, "annotation_level": "notice", "message": "Look"}
APPROVE = {"label": "Approve", "description": "Approve the plan", "identifier": "approve"}


def output(**fields):
    return {"output": {"title": "Title", "summary": "Summary", **fields}}


@pytest.fixture
async def check(app, pull):
    return (await app.post("/check-runs", json={"name": "plan", "head_sha": pull["head"]["sha"]})).json()


async def test_a_conclusion_completes_a_check_run(app, check, heard):
    assert (check["status"], check["pull_requests"][0]["number"]) == ("queued", 2)
    done = (await app.patch(check["url"], json={"conclusion": "success"})).json()
    assert done["status"] == "completed" and done["completed_at"]
    assert heard()[-2:] == ["check_run.created", "check_run.completed"]
    assert (await app.patch(check["url"], json={"status": "in_progress"})).json()["conclusion"] is None


async def test_what_github_refuses_in_a_check_run(app, maintainer, check):
    for fields in [
        {"status": "completed"},
        {"conclusion": "stale"},
        {"output": {"summary": "No title"}},
        output(summary="é" * 32_768),
        output(text="x" * 65_536),
        output(annotations=[NOTE] * 51),
        output(annotations=[NOTE | {"start_line": 0}]),
        output(annotations=[NOTE | {"start_column": 1}]),
        output(annotations=[NOTE | {"title": "x" * 256}]),
        {"actions": [APPROVE] * 4},
        {"actions": [APPROVE | {"description": "x" * 41}]},
        {"head_sha": "f" * 40},
        {"head_sha": "topic"},
    ]:
        answer = await app.post("/check-runs", json={"name": "plan", "head_sha": check["head_sha"], **fields})
        assert answer.status_code == 422, str(fields)[:100]
    assert (await app.patch(check["url"], json=output(summary="é" * 32_768))).status_code == 422
    assert (await maintainer.patch(check["url"], json={"conclusion": "success"})).status_code == 403
    assert (await app.get(check["url"])).json() == check


async def test_annotations_are_appended(app, person, check):
    for _ in range(3):
        await app.patch(check["url"], json=output(annotations=[NOTE] * 50))
    assert len((await app.get(check["output"]["annotations_url"])).json()) == 30
    assert len(await person.annotations(check["id"])) == 150


async def test_listing_gives_the_latest_of_each_name(app, person, check):
    for name in ("plan", "proof"):
        await app.post("/check-runs", json={"name": name, "head_sha": check["head_sha"], "conclusion": "neutral"})
    for query, count in {"": 2, "filter=all": 3, "filter=all&check_name=plan": 2, "app_id=1": 0}.items():
        assert (await app.get(f"/commits/topic/check-runs?{query}")).json()["total_count"] == count
    assert (await person.checks("topic"))["plan"]["conclusion"] == "neutral"
    assert await person.checks("main") == {}


async def test_a_button_can_be_clicked_once_the_check_run_is_complete(github, app, person, check):
    await app.patch(check["url"], json={"actions": [APPROVE]})
    with pytest.raises(CallRefused, match="shows no button"):
        await person.click(check["id"], "approve")
    await app.patch(check["url"], json={"conclusion": "action_required"})
    await person.click(check["id"], "approve")
    payload = github.deliveries[-1].payload
    assert (payload["requested_action"], payload["sender"]["login"]) == ({"identifier": "approve"}, "maintainer")
