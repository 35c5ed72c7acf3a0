import base64

import pytest

from bot.demo.person import CallRefused

READY = "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } } }"
DRAFT = """mutation ToDraft($input: ConvertPullRequestToDraftInput!) {
  convertPullRequestToDraft(input: $input) { clientMutationId }
}"""


async def test_a_pull_request_and_what_it_changes(maintainer, person, pull):
    assert [pull[name] for name in ("number", "commits", "additions", "deletions")] == [2, 1, 1, 1]
    [file] = (await maintainer.get("/pulls/2/files")).json()
    assert file["filename"] == "shop/cart.py" and file["patch"].startswith("@@ -7,7 +7,7 @@")
    assert [each["commit"]["message"] for each in (await maintainer.get("/pulls/2/commits")).json()] == [
        "Change line ten"
    ]
    diff = await maintainer.get("/pulls/2", headers={"Accept": "application/vnd.github.diff"})
    assert diff.text.startswith("diff --git") and "\n+ten\n" in diff.text
    assert ["pull_request" in issue for issue in (await maintainer.get("/issues")).json()] == [True, False]
    assert (await person.refs("pull/")) == {"refs/pull/2/head": pull["head"]["sha"]}


async def test_creation_errors(github, person, pull):
    await person.create_ref("refs/heads/same")
    for head, message in {
        "topic": "A pull request already exists for demo:topic.",
        "same": "No commits between main and same",
        "missing": "head is not a branch",
    }.items():
        with pytest.raises(CallRefused, match=message):
            await person.open_pull(head, "Title")
    github.faults.refuse_drafts = True
    with pytest.raises(CallRefused, match="Draft pull requests are not supported"):
        await person.open_pull("topic", "Title", base="same", draft=True)


async def test_the_head_filter_needs_an_owner(app, pull):
    for query, count in {"head=demo:topic": 1, "head=demo:other": 0, "head=other": 1, "base=other": 0}.items():
        assert len((await app.get(f"/pulls?{query}")).json()) == count


async def test_mergeable_is_null_at_first_and_a_conflict_stops_the_merge(person, pull):
    assert [(await person.pull(2))["mergeable"] for _ in range(2)] == [None, True]
    await person.commit_file("main", "shop/cart.py", "rewritten\n")
    assert [(await person.pull(2))["mergeable"] for _ in range(2)] == [None, False]
    with pytest.raises(CallRefused, match="405"):
        await person.merge(2)


@pytest.mark.parametrize(("method", "parents"), [("merge", 2), ("squash", 1)])
async def test_a_merge_closes_the_issue(maintainer, outsider, person, pull, heard, method, parents):
    await person.commit_file("main", "NEWS.md", "Meanwhile\n")
    assert (await outsider.put("/pulls/2/merge")).status_code == 403
    assert (await maintainer.put("/pulls/2/merge", json={"sha": "0" * 40})).status_code == 409
    heard()
    sha = (await maintainer.put("/pulls/2/merge", json={"merge_method": method})).json()["sha"]
    assert heard() == ["pull_request.closed", "push", "issues.closed"]
    merged = (await maintainer.get("/pulls/2")).json()
    assert (merged["merged"], merged["merge_commit_sha"], merged["changed_files"]) == (True, sha, 1)
    assert len((await maintainer.get("/commits/main")).json()["parents"]) == parents
    assert "ten\n" in await person.file("main", "shop/cart.py") and await person.file("main", "NEWS.md")
    assert (await maintainer.get("/pulls/2/merge")).status_code == 204
    assert (await maintainer.patch("/pulls/2", json={"state": "open"})).status_code == 422


async def test_keywords_close_nothing_off_the_default_branch(maintainer, person, pull):
    await person.create_ref("refs/heads/release")
    await maintainer.patch("/pulls/2", json={"base": "release", "title": "For the release"})
    await person.merge(2)
    assert (await person.issue(1))["state"] == "open"


async def test_only_graphql_changes_a_draft(github, app, outsider, person, pull, heard):
    async def mutate(client, query, **variables):
        answer = await client.post(f"{github.url}/api/graphql", json={"query": query, "variables": variables})
        return answer.raise_for_status().json()

    heard()
    await mutate(app, DRAFT, input={"pullRequestId": pull["node_id"]})
    assert (await app.patch("/pulls/2", json={"draft": False})).json()["draft"]
    with pytest.raises(CallRefused, match="still a draft"):
        await person.merge(2)
    assert (await mutate(outsider, READY, id=pull["node_id"]))["errors"][0]["type"] == "FORBIDDEN"
    assert (await mutate(app, READY, id=(await person.issue(2))["node_id"]))["errors"][0]["type"] == "NOT_FOUND"
    assert "errors" in await mutate(app, "{ viewer { login } }")
    ready = await mutate(app, READY, id=pull["node_id"])
    assert ready["data"]["markPullRequestReadyForReview"]["pullRequest"]["isDraft"] is False
    assert heard() == ["pull_request.converted_to_draft", "pull_request.ready_for_review"]


async def test_a_pull_requests_conversation_has_its_own_events(maintainer, person, pull, heard):
    heard()
    await person.label(2, "bug")
    await person.unlabel(2, "bug")
    await person.comment(2, "Hello")
    await person.close(2)
    await maintainer.patch("/pulls/2", json={"state": "open"})
    await maintainer.delete("/git/refs/heads/topic")
    actions = [name.removeprefix("pull_request.") for name in heard()]
    assert actions == ["labeled", "unlabeled", "issue_comment.created", "closed", "reopened", "closed", "push"]
    assert [each["number"] for each in await person.pulls("closed")] == [2]


async def test_a_pull_request_from_a_fork(client, token, outsider, person, heard):
    assert (await outsider.post("/forks")).status_code == 202
    assert [each["full_name"] for each in (await outsider.get("/forks")).json()] == ["outsider/shop"]
    fork = client("outsider", "/repos/outsider/shop")
    change = {"message": "Add a file", "content": base64.b64encode(b"new\n").decode()}
    await fork.put("/contents/one.txt", json=change)
    pull = (await outsider.post("/pulls", json={"head": "outsider:main", "base": "main", "title": "Mine"})).json()
    assert pull["head"]["repo"]["fork"]
    sha = (await fork.put("/contents/two.txt", json=change)).json()["commit"]["sha"]
    assert await person.refs("pull/") == {"refs/pull/2/head": sha}
    assert heard() == ["pull_request.opened", "pull_request.synchronize"]
    assert (await client(token, "/repos/outsider/shop").put("/contents/three.txt", json=change)).status_code == 403


async def test_one_line_off_the_diff_loses_the_whole_review(maintainer, person, pull):
    good = {"path": "shop/cart.py", "start_line": 7, "line": 13, "body": "Good"}
    for bad in ({"line": 14}, {"start_line": 6}):
        review = {"event": "COMMENT", "body": "Notes", "comments": [good, good | bad]}
        assert (await maintainer.post("/pulls/2/reviews", json=review)).json()["errors"] == [
            "Line could not be resolved"
        ]
    assert await person.review_comments(2) == []
    review = await person.review(2, "REQUEST_CHANGES", "Notes", [good])
    assert (await maintainer.get(f"/pulls/2/reviews/{review['id']}")).json()["state"] == "CHANGES_REQUESTED"
    assert len((await maintainer.get(f"/pulls/2/reviews/{review['id']}/comments")).json()) == 1


async def test_the_rules_of_reviews(github, app, maintainer, pull, heard):
    heard()
    assert "Can not approve your own" in (await app.post("/pulls/2/reviews", json={"event": "APPROVE"})).text
    assert (await maintainer.post("/pulls/2/reviews", json={"event": "COMMENT"})).status_code == 422
    assert (await maintainer.post("/pulls/2/reviews", json={"body": "Later"})).json()["state"] == "PENDING"
    await maintainer.post("/pulls/2/reviews", json={"event": "APPROVE"})
    assert [review["state"] for review in (await app.get("/pulls/2/reviews")).json()] == ["APPROVED"]
    assert heard() == ["pull_request_review.submitted"]
    assert github.deliveries[-1].payload["review"]["state"] == "approved"


async def test_replies_go_to_top_level_comments(app, maintainer, pull):
    fields = {"body": "Why?", "commit_id": pull["head"]["sha"], "path": "shop/cart.py", "subject_type": "file"}
    top = (await maintainer.post("/pulls/2/comments", json=fields)).json()
    reply = (await app.post(f"/pulls/2/comments/{top['id']}/replies", json={"body": "Because"})).json()
    assert (await app.post("/pulls/2/comments", json={"body": "No", "in_reply_to": reply["id"]})).status_code == 422
    assert [each.get("in_reply_to_id") for each in (await app.get("/pulls/2/comments")).json()] == [None, top["id"]]
