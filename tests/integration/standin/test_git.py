import base64
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.demo.github.git_http import read_push
from bot.demo.person import CallRefused

WORKFLOW = ".github/workflows/ci.yml"


async def test_a_push_to_a_pull_requests_branch_synchronizes_it(github, clone, token, person, pull):
    work = await clone(token)
    await work.git("checkout", "topic")
    sha = await work.commit("big.bin", random.Random(1).randbytes(2_000_000))  # Git sends this one in chunks.
    assert (await work.git("push", "origin", "topic", "HEAD:refs/arcus/runs/1"))[0] == 0
    delivery, push = github.deliveries[-2:]
    assert (delivery.name, delivery.payload["after"]) == ("pull_request.synchronize", sha)
    assert (push.name, push.payload["ref"], push.payload["after"]) == ("push", "refs/heads/topic", sha)
    assert delivery.payload["sender"]["login"] == "arcus[bot]"
    refs = await person.refs()
    assert refs["refs/pull/2/head"] == refs["refs/arcus/runs/1"] == sha
    assert (await work.git("push", "origin", ":refs/arcus/runs/1"))[0] == 0


async def test_who_may_push(github, clone, mint):
    read_only = (await mint(permissions={"contents": "read"})).json()["token"]
    for token, allowed in {"maintainer": True, "triager": False, read_only: False, "nobody": False, "": False}.items():
        work = await clone(token)
        await work.commit("new.txt", token.encode())
        assert ((await work.git("push", "origin", "HEAD:refs/heads/new"))[0] == 0) is allowed


async def test_a_private_repository_needs_a_live_token(github, clone, mint):
    await github.add_repository("demo/secret", {"a": "b"}, private=True)
    token = (await mint()).json()["token"]
    assert (await clone(token, "demo/secret")).exit_code == 0
    assert (await clone("", "demo/secret")).exit_code != 0
    github.faults.expire_tokens()
    assert (await clone(token, "demo/secret")).exit_code != 0


async def test_the_app_may_carry_a_workflow_but_not_change_it(clone, token, app, person):
    await person.commit_file("main", WORKFLOW, "on: push\n")
    work = await clone(token)
    carried = await work.commit("new.txt")
    assert (await work.git("push", "origin", "HEAD:refs/heads/work"))[0] == 0
    await work.commit(WORKFLOW)
    code, output = await work.git("push", "origin", "HEAD:refs/heads/work")
    assert code and f"create or update workflow `{WORKFLOW}` without `workflows` permission" in output
    assert (await person.refs())["refs/heads/work"] == carried
    assert (
        await app.put("/contents/.github/workflows/b.yml", json={"message": "Add", "content": ""})
    ).status_code == 422


async def test_rulesets(github, clone, token, person):
    work = await clone(token)
    await work.commit("new.txt")
    github.faults.refused_refs += ["arcus/*", "refs/arcus/*"]
    for ref in ("refs/heads/arcus/1-1", "refs/arcus/runs/1"):
        assert "GH013" in (await work.git("push", "origin", f"HEAD:{ref}"))[1]
    assert "hidden ref" in (await work.git("push", "origin", "HEAD:refs/pull/1/head"))[1]
    github.faults.require_signed_commits = True
    assert "verified signatures" in (await work.git("push", "origin", "main"))[1]
    signed = await person.commit_file("main", "signed.txt", "Commits made through the API are signed")
    assert await person.refs() == {"refs/heads/main": signed}


async def test_a_commit_from_the_api_is_signed_unless_it_names_its_author(github, app):
    github.faults.require_signed_commits = True
    assert (await app.get("/rules/branches/any/name")).json() == [{"type": "required_signatures"}]
    parent = (await app.get("/git/commits/main")).json()
    blob = (await app.post("/git/blobs", json={"content": "AAE=", "encoding": "base64"})).json()["sha"]

    async def tree(path, **source):
        entry = {"path": path, "mode": "100755", "type": "blob"} | source
        return await app.post("/git/trees", json={"base_tree": parent["tree"]["sha"], "tree": [entry]})

    for wrong in ({"sha": None}, {"sha": "1" * 40}, {"sha": blob, "content": ""}):
        assert (await tree("run", **wrong)).status_code == 422
    fields = {"tree": (await tree("run", sha=blob)).json()["sha"], "parents": [parent["sha"]]}
    for more, status in (({"author": {"name": "A", "email": "a@example.com"}}, 422), ({}, 200)):
        commit = (await app.post("/git/commits", json=fields | more | {"message": str(status)})).json()
        assert (await app.patch("/git/refs/heads/main", json={"sha": commit["sha"]})).status_code == status


async def test_the_latest_status_of_each_context_counts(app, maintainer, pull, heard):
    head = pull["head"]["sha"]
    assert (await app.get(f"/commits/{head}/status")).json()["state"] == "pending"
    assert (await app.post(f"/statuses/{head}", json={"state": "success"})).status_code == 403
    for state in ("pending", "error"):
        await maintainer.post(f"/statuses/{head}", json={"state": state, "context": "ci"})
    combined = (await app.get(f"/commits/{head}/status")).json()
    assert (combined["state"], combined["total_count"], heard()[-1]) == ("failure", 1, "status")
    assert [each["number"] for each in (await app.get(f"/commits/{head}/pulls")).json()] == [2]
    assert [each["login"] for each in (await app.get("/collaborators?permission=push")).json()] == [
        "maintainer",
        "demo",
    ]


async def test_a_commit_message_closes_an_issue(person):
    await person.commit_file("main", "a.txt", "a", "See #1, and fix other/repo#1")
    assert (await person.issue(1))["state"] == "open"
    await person.commit_file("main", "a.txt", "b", "Fixes #1")
    assert (await person.issue(1))["state"] == "closed"


async def test_refs_and_branches(maintainer, person):
    base = (await person.create_ref("refs/heads/a/b"))["object"]["sha"]
    tip = await person.commit_file("a/b", "new.txt", "new\n")
    for ref in ("refs/heads/a/b", "topic", "refs/heads/two..dots", "refs/heads/nul\0"):
        with pytest.raises(CallRefused, match="422"):
            await person.create_ref(ref)
    assert (await maintainer.get("/git/ref/heads/a")).status_code == 404
    assert len((await maintainer.get("/git/refs/heads")).json()) == 2
    assert (await maintainer.get("/branches/a/b")).json()["commit"]["sha"] == tip
    assert (await maintainer.get(f"/git/commits/{tip}")).json()["parents"][0]["sha"] == base
    assert [each["sha"] for each in (await maintainer.get("/commits?sha=a/b")).json()] == [tip, base]
    assert "not a fast forward" in (await maintainer.patch("/git/refs/heads/a/b", json={"sha": base})).text
    await maintainer.patch("/git/refs/heads/a/b", json={"sha": base, "force": True})
    assert (await maintainer.get("/git/ref/heads/a/b")).json()["object"]["sha"] == base
    assert (await maintainer.delete("/git/refs/heads/a/b")).status_code == 204
    assert (await maintainer.delete("/git/refs/heads/main")).status_code == 422
    assert [branch["name"] for branch in (await maintainer.get("/branches")).json()] == ["main"]


async def test_compare_names_each_kind_of_change(clone, maintainer):
    work = await clone("maintainer")
    await work.git("mv", "shop/cart.py", "shop/grüner korb.py")
    (work.folder / "README.md").unlink()
    (work.folder / "README.md").symlink_to("shop")
    await work.commit("logo.png", b"\0\1\2")
    await work.commit("notes.txt", b"++ one\r\ndiff --git two\r\n")
    await work.git("push", "origin", "HEAD:refs/heads/a/b")
    comparison = (await maintainer.get("/compare/main...a/b")).json()
    assert (comparison["status"], comparison["ahead_by"]) == ("ahead", 2)
    assert [(file["filename"], file["status"], file["additions"]) for file in comparison["files"]] == [
        ("README.md", "changed", 1),
        ("logo.png", "added", 0),
        ("notes.txt", "added", 2),
        ("shop/grüner korb.py", "renamed", 0),
    ]


async def test_contents(maintainer, person):
    assert base64.b64decode((await maintainer.get("/contents/README.md")).json()["content"]) == b"# Shop\n"
    assert [each["type"] for each in (await maintainer.get("/contents")).json()] == ["file", "dir"]
    assert [each["path"] for each in (await maintainer.get("/contents/shop")).json()] == ["shop/cart.py"]
    assert (await maintainer.get("/contents/missing")).status_code == 404
    change = {"message": "Edit", "content": ""}
    assert (await maintainer.put("/contents/README.md", json=change)).status_code == 422
    assert (await maintainer.put("/contents/README.md", json=change | {"sha": "0" * 40})).status_code == 409
    assert (await maintainer.put("/contents/.git/config", json=change)).status_code == 422
    await person.commit_file("main", "a#b.txt", "é" * 600_000)
    assert (await maintainer.get("/contents/a%23b.txt")).json()["encoding"] == "none"
    assert await person.file("main", "a#b.txt") == "é" * 600_000


async def test_an_empty_repository(github, client, clone):
    await github.add_repository("demo/empty", {}, default_branch="trunk")
    empty = client("maintainer", "/repos/demo/empty")
    for path, status in {
        "/git/ref/heads/trunk": 409,
        "/commits": 409,
        "/contents/a": 404,
        "/branches/trunk": 404,
    }.items():
        assert (await empty.get(path)).status_code == status
    assert (await clone("maintainer", "demo/empty")).exit_code == 0
    await empty.put("/contents/a", json={"message": "First", "content": ""})
    assert (await empty.get("/branches/trunk")).status_code == 200


SHAS = st.binary(min_size=20, max_size=20).map(bytes.hex)
REFS = st.text(st.characters(categories=["L", "N"]), min_size=1).map("refs/heads/{}".format)


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.tuples(SHAS, SHAS, REFS)), st.binary())
def test_a_push_is_read_back_as_it_was_written(commands, pack):
    lines = [f"{' '.join(command)}\0 report-status".encode() for command in commands]
    body = b"".join(b"%04x" % (len(line) + 4) + line for line in lines) + b"0000" + pack
    assert read_push(body) == (commands, pack)
