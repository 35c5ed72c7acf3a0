import time

import pytest
from githubkit import AppAuthStrategy, GitHub


async def test_githubkit_signs_in_as_the_app_and_comments(github, person):
    strategy = AppAuthStrategy(github.app_id, github.private_key)
    app = GitHub(strategy, base_url=github.api_url, trust_env=False)
    installation = (await app.rest.apps.async_get_repo_installation("demo", "shop")).parsed_data
    installed = app.with_auth(strategy.as_installation(installation.id))
    await installed.rest.issues.async_create_comment("demo", "shop", 1, body="Hello")
    assert [comment["user"]["login"] for comment in await person.comments(1)] == ["arcus[bot]"]
    assert github.deliveries[-1].payload["installation"]["id"] == installation.id


async def test_the_app_has_the_least_permissions(client, sign):
    app = client(sign(), "")
    permissions = (await app.get("/app")).json()["permissions"]
    assert permissions == {"metadata": "read", "statuses": "read"} | dict.fromkeys(
        ["contents", "issues", "pull_requests", "checks", "actions"], "write"
    )
    [installation] = (await app.get("/app/installations")).json()
    assert (await app.get(f"/app/installations/{installation['id']}")).json()["account"]["login"] == "demo"


@pytest.mark.parametrize(("claim", "offset"), [("exp", 900), ("exp", -5), ("iat", 120), ("iss", None)])
async def test_a_jwt_that_breaks_a_rule_is_refused(client, sign, claim, offset):
    token = sign(**{claim: int(time.time()) + offset if offset else "1"})
    assert (await client(token, "").get("/app")).status_code == 401


async def test_each_kind_of_token_works_only_where_it_belongs(client, sign, token):
    assert (await client(sign()).get("/issues")).status_code == 401
    assert (await client(token, "").get("/app")).status_code == 401
    assert (await client(token, "").get("/user")).status_code == 403
    assert (await client("maintainer", "").get("/installation/repositories")).status_code == 403
    for unknown in ("nobody", "arcus[bot]", "demo"):
        assert (await client(unknown).get("/issues")).status_code == 401
    anonymous = client(None, "")
    assert (await anonymous.get("/repos/demo/shop/issues")).status_code == 200
    assert (await anonymous.post("/repos/demo/shop/issues", json={"title": "x"})).status_code == 401
    assert (await anonymous.get("/user", headers={"Authorization": "token triager"})).json()["login"] == "triager"


async def test_tokens_are_long_and_dotted_and_expire(github, client, mint, token):
    assert len(token) > 500 and token.count(".") == 2
    github.faults.expire_tokens()
    assert (await client(token).get("/issues")).status_code == 401
    assert (await client((await mint()).json()["token"]).get("/issues")).status_code == 200
    github.faults.token_lifetime = 0
    assert (await client((await mint()).json()["token"]).get("/issues")).status_code == 401


async def test_a_token_can_be_narrowed_but_not_widened(github, client, mint):
    await github.add_repository("demo/secret", {}, private=True)
    token = (await mint(repositories=["shop"], permissions={"issues": "read"})).json()["token"]
    refused = await client(token).post("/issues", json={"title": "x"})
    assert (refused.status_code, refused.headers["x-accepted-github-permissions"]) == (403, "issues=write")
    assert (await client(token, "").get("/repos/demo/secret")).status_code == 404
    assert (await client(token, "").get("/installation/repositories")).json()["total_count"] == 1
    assert (await mint(permissions={"workflows": "write"})).status_code == 422
    assert (await mint(repositories=["missing"])).status_code == 422


async def test_roles_as_the_permission_endpoint_tells_them(github, app):
    github.add_user("lead", "maintain")
    expected = {
        "maintainer": "write write",
        "triager": "read triage",
        "outsider": "read read",
        "lead": "write maintain",
    }
    for login, roles in expected.items():
        answer = (await app.get(f"/collaborators/{login}/permission")).json()
        assert f"{answer['permission']} {answer['role_name']}" == roles
    assert (await app.get("/collaborators/nobody/permission")).status_code == 404


async def test_a_repository_by_name_or_id(client):
    api = client("outsider", "")
    repository = (await api.get("/repos/Demo/SHOP")).json()
    assert (await api.get(f"/repositories/{repository['id']}")).json() == repository
    assert (await api.get("/users/demo")).json()["type"] == "Organization"
