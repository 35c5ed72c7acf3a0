import httpx
import pytest
from starlette.responses import PlainTextResponse

from bot.demo.github.server import StandInGitHub


async def test_headers_and_paths_are_held_to_githubs_rules(maintainer):
    assert (await maintainer.get("/issues", headers={"User-Agent": ""})).status_code == 403
    assert (await maintainer.get("/issues", headers={"X-GitHub-Api-Version": "2020-01-01"})).status_code == 400
    assert (await maintainer.get("/issues/")).status_code == 404
    assert (await maintainer.get("/actions/runs")).status_code == 404


async def test_the_newer_api_version_has_no_merge_commit(maintainer, pull):
    assert "merge_commit_sha" in pull
    newer = await maintainer.get("/pulls/2", headers={"X-GitHub-Api-Version": "2026-03-10"})
    assert "merge_commit_sha" not in newer.json()


async def test_malformed_bodies_are_refused_and_change_nothing(maintainer, heard):
    bodies = {b"{": 400, b"[" * 100_000: 400, b"[]": 422, b"{}": 422, b'{"body": 1}': 422, b'{"body": " "}': 422}
    for content, status in (bodies | {rb'{"body": "\ud800"}': 422}).items():
        assert (await maintainer.post("/issues/1/comments", content=content)).status_code == status, content[:20]
    assert heard() == []


async def test_lists_come_in_pages_of_thirty(github, maintainer):
    for number in range(120):
        github.add_issue("demo/shop", f"Issue {number}")
    first = await maintainer.get("/issues")
    assert [issue["number"] for issue in first.json()] == list(range(121, 91, -1))
    last = await maintainer.get(first.links["last"]["url"])
    assert (len(last.json()), set(last.links)) == (1, {"prev", "first"})
    assert len((await maintainer.get("/issues?per_page=500")).json()) == 100


async def test_an_unchanged_answer_is_304_and_costs_no_quota(app, person):
    first = await app.get("/issues/comments")
    condition = {"If-None-Match": first.headers["etag"]}
    again = await app.get("/issues/comments", headers=condition)
    assert (again.status_code, again.headers["x-ratelimit-used"]) == (304, first.headers["x-ratelimit-used"])
    await person.comment(1, "News")
    assert (await app.get("/issues/comments", headers=condition)).status_code == 200


@pytest.mark.parametrize("landed", [True, False])
async def test_a_502_may_follow_a_write_that_landed(github, app, person, landed):
    github.faults.bad_gateway("POST */comments", landed=landed)
    await person.comment(1, "A person's calls never fail")
    assert (await app.post("/issues/1/comments", json={"body": "Once"})).status_code == 502
    assert vars(github.requests[-1]) == {
        "method": "POST",
        "path": "/repos/demo/shop/issues/1/comments",
        "actor": "arcus[bot]",
        "status": 502,
        "writes": True,
    }
    assert len(await person.comments(1)) == 1 + landed
    assert (await app.post("/issues/1/comments", json={"body": "Again"})).status_code == 201


async def test_rate_limits(github, app):
    github.faults.secondary_limit(times=None)
    for _ in range(2):
        limited = await app.get("/issues")
        assert limited.status_code == 403 and "secondary" in limited.text and "retry-after" not in limited.headers
    github.faults.clear()
    assert (await app.get("/issues")).status_code == 200
    github.faults.hourly_quota = 1
    spent = await app.get("/issues")
    assert (spent.status_code, spent.headers["x-ratelimit-remaining"]) == (403, "0")


async def test_writes_have_a_limit_of_their_own_and_graphql_a_quota(github, app):
    github.faults.write_limits, github.faults.hourly_quota = {60: 1}, 3
    answers = [await app.post("/issues/1/comments", json={"body": "Again"}) for _ in range(2)]
    answers += [await app.get("/issues") for _ in range(2)]
    assert [answer.status_code for answer in answers] == [201, 403, 200, 403]
    asked = [await app.post(f"{github.url}/api/graphql", json={"query": "{ a }"}) for _ in range(4)]
    assert {answer.status_code for answer in asked} == {200}
    assert [answer.json()["errors"][0].get("type") for answer in asked] == [None, None, None, "RATE_LIMITED"]


async def test_an_enterprise_server_has_one_api_version_no_limits_and_no_strangers(github, app, client):
    github.faults.enterprise_server = True
    assert "x-ratelimit-limit" not in (await app.get("/issues")).headers
    assert (await app.get("/issues", headers={"X-GitHub-Api-Version": "2026-03-10"})).status_code == 400
    assert (await app.get("/issues/1/sub_issues")).status_code == 404
    assert (await client(None).get("/issues")).status_code == 401


async def test_pages_escape_what_people_wrote(github, client, app, person, pull):
    await person.comment(2, "<script>alert(1)</script>")
    await person.review(2, "COMMENT", "<script>", [{"path": "shop/cart.py", "line": 10, "body": "On a line"}])
    output = {"title": "<script>", "summary": "All proved"}
    check = await app.post("/check-runs", json={"name": "proof", "head_sha": pull["head"]["sha"], "output": output})
    browser = client(None)
    for url, texts in {
        github.url: ["Add discounts"],
        pull["base"]["repo"]["html_url"]: ["git clone"],
        (await person.issue(1))["html_url"]: ["Ten percent off."],
        pull["html_url"]: ["&lt;script>alert", "On a line"],
        f"{pull['html_url']}/checks": ["All proved"],
        f"{pull['html_url']}/files": ["+ ten"],
        check.json()["html_url"]: ["All proved"],
    }.items():
        page = (await browser.get(url)).text
        assert [text for text in ["not GitHub", *texts] if text not in page] == [], url
        assert page.count("<script>") == 1  # its own
    assert (await browser.get(f"{github.url}/demo/shop/issues/9")).status_code == 404


async def test_a_bound_port_stays_closed_until_it_is_served(tmp_path):
    github = StandInGitHub(tmp_path)
    public = github.bind()
    url = github.url
    async with github.serving(), httpx.AsyncClient(trust_env=False) as http:
        with pytest.raises(httpx.ConnectError):
            await http.get(url)
        async with github.serving(sock=public, mounts={"/model": PlainTextResponse("mounted")}):
            assert github.url == url
            assert (await http.get(f"{url}/model/v1/messages")).text == "mounted"
            assert (await http.get(f"{url}/api/v3/users/outsider")).status_code == 200
