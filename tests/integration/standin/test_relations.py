import pytest

from bot.demo.person import CallRefused


def numbers(issues):
    return [issue["number"] for issue in issues]


async def test_sub_issues_and_blockers_go_by_id(app, person):
    parent = await person.issue(1)
    await app.post("/issues", json={"title": "Born a child", "parent_issue_id": parent["id"]})
    third = await person.open_issue("Adopted")
    assert (await app.post("/issues/1/sub_issues", json={"sub_issue_id": 3})).status_code == 404
    for status in (201, 422):
        assert (await app.post("/issues/1/sub_issues", json={"sub_issue_id": third["id"]})).status_code == status
        blocked = await app.post("/issues/2/dependencies/blocked_by", json={"issue_id": third["id"]})
        assert blocked.status_code == status
    assert numbers((await app.get("/issues/1/sub_issues")).json()) == [2, 3]
    assert numbers(await person.blocked_by(2)) == [3]
    with pytest.raises(CallRefused, match="circular"):
        await person.add_sub_issue(2, 1)


async def test_a_parent_has_a_hundred_children_at_most(github, person):
    fields = {"title": "Child", "parent_issue_id": (await person.issue(1))["id"]}
    for _ in range(100):
        await person.request("POST", "/issues", json=fields)
    github.deliveries.clear()  # judging a hundred alike takes long
    with pytest.raises(CallRefused, match="more than 100"):
        await person.request("POST", "/issues", json=fields)
    assert len(await person.sub_issues(1)) == 100


async def test_an_older_server_has_neither(github, app):
    github.faults.lacks_sub_issues = True
    for path in ("sub_issues", "dependencies/blocked_by"):
        assert (await app.get(f"/issues/1/{path}")).status_code == 404


@pytest.mark.parametrize(("private", "status"), [(False, 301), (True, 404)])
async def test_a_transferred_issue_leaves_its_number_unused(github, app, person, heard, private, status):
    github.transfer_issue("demo/shop", 1, private=private)
    assert heard() == ["issues.transferred"]
    assert (await app.get("/issues/1")).status_code == status
    assert (await person.open_issue("Next"))["number"] == 2


async def test_a_pull_request_is_reopened_only_once_its_branch_is_back(app, person, pull):
    await person.delete_branch("topic")
    assert (await person.pull(2))["state"] == "closed"
    assert (await app.patch("/pulls/2", json={"state": "open"})).status_code == 422
    await person.create_ref("refs/heads/topic", pull["head"]["sha"])
    head = await person.commit_file("topic", "more.txt", "More\n")
    reopened = (await app.patch("/pulls/2", json={"state": "open"})).json()
    assert (reopened["state"], reopened["head"]["sha"]) == ("open", head)


async def test_a_job_has_a_log_behind_a_redirect_and_can_be_rerun(github, app, person, pull):
    github.finish_job("demo/shop", "topic", "tests", log="It broke.\n")
    job = (await app.get(f"/actions/jobs/{(await person.checks('topic'))['tests']['id']}")).json()
    assert (await app.get(f"{job['url']}/logs")).status_code == 302
    assert (await app.get(f"{job['url']}/logs", follow_redirects=True)).text == "It broke.\n"
    for status in (201, 403):
        assert (await app.post(f"{job['run_url']}/rerun-failed-jobs")).status_code == status
    assert (await person.checks("topic"))["tests"]["status"] == "queued"
