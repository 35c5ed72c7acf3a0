import pytest

from bot.demo.person import CallRefused


async def test_an_issue_opened_with_labels_fires_opened_then_labeled(person, heard):
    issue = await person.open_issue("Quick fix", labels=["arcus:start", "bug"])
    assert heard() == ["issues.opened", "issues.labeled", "issues.labeled"]
    assert issue["number"] == 2 and issue["id"] > 2**32 and issue["body"] is None


async def test_who_may_label_edit_and_close(client, outsider):
    triager = client("triager")
    assert (await outsider.post("/issues", json={"title": "Mine", "labels": ["bug"]})).json()["labels"] == []
    assert (await outsider.post("/issues/2/labels", json=["bug"])).status_code == 403
    assert (await outsider.patch("/issues/1", json={"state": "closed"})).status_code == 403
    assert (await outsider.patch("/issues/2", json={"state": "closed"})).json()["state"] == "closed"
    assert (await triager.post("/issues/1/labels", json=["bug"])).status_code == 200
    assert (await triager.patch("/issues/1", json={"title": "Other"})).status_code == 403


async def test_labels_are_added_once_set_and_removed(maintainer, person, heard):
    await person.label(1, "a/b?c", "Bug")
    await person.label(1, "bug")
    await maintainer.put("/issues/1/labels", json={"labels": [{"name": "a/b?c"}, {"name": "new"}]})
    await person.unlabel(1, "a/b?c")
    assert await person.labels(1) == ["new"]
    with pytest.raises(CallRefused, match=r"404.*Label does not exist"):
        await person.unlabel(1, "bug")
    await maintainer.delete("/issues/1/labels")
    events = (await maintainer.get("/issues/1/events")).json()
    assert [f"{event['event']} {event['label']['name']}" for event in events] == [
        *("labeled a/b?c", "labeled Bug", "unlabeled Bug", "labeled new", "unlabeled a/b?c", "unlabeled new")
    ]
    assert heard() == [f"issues.{event['event']}" for event in events]
    newest = (await maintainer.get("/issues/events")).json()[0]
    assert (newest["id"], newest["issue"]["number"]) == (events[-1]["id"], 1)


async def test_repository_labels(app, person):
    assert (await app.post("/labels", json={"name": "bug", "color": "ff0000"})).status_code == 201
    assert (await app.post("/labels", json={"name": "BUG"})).json()["errors"][0]["code"] == "already_exists"
    assert (await app.post("/labels", json={"name": "red", "color": "#ff0000"})).status_code == 422
    assert (await app.get("/labels/bug")).json()["color"] == "ff0000"
    await person.label(1, "bug")
    await app.delete("/labels/bug")
    assert (await app.get("/labels")).json() == await person.labels(1) == []


async def test_editing_closing_and_filtering(maintainer, person, heard):
    await maintainer.patch("/issues/1", json={"title": "New", "body": "Text", "labels": ["bug"]})
    await person.open_issue("Other")
    assert (await person.close(1))["state_reason"] == "completed"
    for query, numbers in {"": [2], "state=all&direction=asc": [1, 2], "state=all&labels=Bug": [1]}.items():
        assert [issue["number"] for issue in (await maintainer.get(f"/issues?{query}")).json()] == numbers
    await maintainer.patch("/issues/1", json={"state": "open"})
    assert heard() == ["issues.edited", "issues.labeled", "issues.opened", "issues.closed", "issues.reopened"]
    assert len((await maintainer.get("/issues/1/events")).json()) == 4


async def test_the_apps_own_comments_come_back_as_webhooks(github, app, outsider, heard):
    comment = (await app.post("/issues/1/comments", json={"body": "First"})).json()
    assert (await outsider.patch(comment["url"], json={"body": "Mine"})).status_code == 403
    await app.patch(comment["url"], json={"body": "Second"})
    assert (await outsider.get(comment["url"])).json()["body"] == "Second"
    await app.delete(comment["url"])
    assert (await app.get(comment["url"])).status_code == 404
    assert heard() == ["issue_comment.created", "issue_comment.edited", "issue_comment.deleted"]
    assert {(each.payload["sender"]["login"], each.payload["sender"]["type"]) for each in github.deliveries} == {
        ("arcus[bot]", "Bot")
    }


async def test_comments_since_a_time(maintainer, person):
    first, second = await person.comment(1, "One"), await person.comment(1, "Two")
    listed = await maintainer.get("/issues/comments", params={"since": first["created_at"]})
    assert [comment["id"] for comment in listed.json()] == [first["id"], second["id"]]
    assert first["id"] < second["id"]
    assert (await maintainer.get("/issues/1/comments?since=2999-01-01T00:00:00Z")).json() == []
    assert (await maintainer.get("/issues/comments?since=yesterday")).status_code == 422


async def test_a_body_is_capped_in_characters(person):
    await person.comment(1, "é" * 65_536)
    with pytest.raises(CallRefused, match=r"Body is too long \(maximum is 65536 characters\)"):
        await person.comment(1, "x" * 65_537)


async def test_reactions_count_once(app, person):
    comment = await person.comment(1, "/approve")
    for url in (f"{comment['url']}/reactions", "/issues/1/reactions"):
        answers = [await app.post(url, json={"content": content}) for content in ("eyes", "eyes", "+1", "tada")]
        assert [answer.status_code for answer in answers] == [201, 200, 201, 422]
        await app.delete(f"{url}/{answers[0].json()['id']}")
        assert [reaction["content"] for reaction in (await app.get(url)).json()] == ["+1"]
    assert await person.reactions(comment["id"]) == ["+1"]
