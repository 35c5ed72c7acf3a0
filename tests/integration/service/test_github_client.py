import asyncio
import subprocess
import sys
from contextlib import asynccontextmanager
from itertools import accumulate

import httpx
import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse, RedirectResponse
from starlette.routing import Route

from bot.base.process.serving import serve_on_loopback
from bot.base.settings import Settings
from bot.demo.github.server import StandInGitHub
from bot.github.client import GitHubApp, segment
from bot.github.errors import GitHubRefused, GitHubUnavailable, RateLimited, error_of
from bot.github.pacing import Pacer, WritePriority
from bot.github.quota import Quota
from bot.publisher.upload_tree import ENTRIES_AT_ONCE, upload_tree
from bot.server.ingress.trimming import trim
from bot.store.rate_limits import RateLimits
from handlers.events import parse_event
from stages.framework.runtime.stops import NeedsPerson
from stages.toolkit.git.objects import TreeEntry
from stages.toolkit.git.repository import ARCUS, Remote, Repository
from tests.support.service import environment, private_key, until

COMMENTS = "issues/1/comments"


@pytest.fixture
async def github(tmp_path):
    github = StandInGitHub(tmp_path)
    github.shop = await github.add_repository("demo/shop", {"a#b.md": "text"}, private=True)
    github.add_issue("demo/shop", "A story")
    async with github.serving():
        await as_maintainer(github, "issues/1/labels", {"labels": ["arcus:start"]})
        github.installation_id = github.deliveries[-1].payload["installation"]["id"]
        yield github


async def as_maintainer(github, path, body):
    async with httpx.AsyncClient(headers={"Authorization": "token maintainer"}, trust_env=False) as http:
        (await http.post(f"{github.api_url}/repos/demo/shop/{path}", json=body)).raise_for_status()


def app_for(github, redis=None):
    credentials = {"app_id": github.app_id, "private_key": github.private_key, "webhook_secret": "unused"}
    return GitHubApp(
        Settings(**credentials, github_url=github.url, pacing=redis is not None), redis and RateLimits(redis)
    )


@asynccontextmanager
async def shop(github, redis=None):
    async with app_for(github, redis) as app:
        yield app.repository(github.installation_id, github.shop.id, "demo/shop")


def calls(github, ending):
    return [(request.method, request.status) for request in github.requests if request.path.endswith(ending)]


async def test_identity(github):
    async with app_for(github) as app:
        identity = await app.identity()

    assert identity.login == f"{identity.slug}[bot]"
    number, _, mailbox = identity.email.partition("+")
    assert (number.isdigit(), mailbox) == (True, f"{identity.login}@users.noreply.127.0.0.1")


async def test_reading(github):
    for number in range(120):
        github.add_issue("demo/shop", f"Issue {number}")
    async with shop(github) as repo:
        assert len(await repo.list("issues", state="open", labels=None)) == 121
        assert await repo.list("commits/main/check-runs", key="check_runs") == []
        assert await repo.get_or_none("issues/999") is None
        roles = [await repo.permission(login) for login in ("maintainer", "triager", "nobody")]

    assert roles == ["write", "read", "none"]
    assert len(calls(github, "/issues")) == 2
    assert len(calls(github, "/access_tokens")) == 1


async def test_an_odd_name_stays_one_part_of_the_path(github):
    async with shop(github) as repo:
        await repo.write("POST", "issues/1/labels", {"labels": ["a/b?c#d é"]})
        await repo.write("DELETE", f"issues/1/labels/{segment('a/b?c#d é')}")

        assert [label["name"] for label in await repo.list("issues/1/labels")] == ["arcus:start"]


async def test_a_write_is_never_repeated_and_a_read_is(github):
    async with shop(github) as repo:
        github.faults.bad_gateway("POST */comments")
        with pytest.raises(GitHubUnavailable):
            await repo.write("POST", COMMENTS, {"body": "once"})
        github.faults.bad_gateway("GET */comments")

        assert [comment["body"] for comment in await repo.list(COMMENTS)] == ["once"]


async def test_a_dead_token_is_replaced_for_calls_and_for_git(github):
    async with shop(github) as repo:
        first = await repo.token()
        github.faults.expire_tokens()
        await repo.write("POST", COMMENTS, {"body": "hello"})
        github.faults.expire_tokens()

        assert await repo.checked_token() != first
    assert calls(github, "/comments") == [("POST", 401), ("POST", 201)]
    assert len(calls(github, "/access_tokens")) == 3


async def test_a_token_reaches_only_its_repository(github):
    await github.add_repository("demo/vault", {"a": "b"}, private=True)
    async with app_for(github) as app:
        assert await app.repository(github.installation_id, github.shop.id, "demo/vault").get_or_none("") is None


async def test_a_missing_installation_does_not_pass_for_a_missing_issue(github):
    async with app_for(github) as app:
        with pytest.raises(GitHubRefused, match="installed on the repository"):
            await app.repository(1, github.shop.id, "demo/shop").get_or_none("issues/1")


async def test_refusals_say_why(github):
    async with shop(github) as repo:
        with pytest.raises(GitHubRefused, match=r"(?i)too long") as refusal:
            await repo.write("POST", COMMENTS, {"body": "x" * 70_000})
        assert refusal.value.status == 422
        ready = "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }"
        with pytest.raises(GitHubRefused, match="Could not resolve"):
            await repo.graphql(ready, id="nothing")


async def test_a_rate_limit_is_not_slept_through_and_holds_back_other_workers(github, redis):
    async with shop(github, redis) as one, shop(github, redis) as other:
        github.faults.secondary_limit("GET */issues/1")
        for repo in (one, other):
            with pytest.raises(GitHubUnavailable) as limited:
                await repo.get("issues/1")
            assert 0 < limited.value.retry_after <= 60

    assert calls(github, "/issues/1") == [("GET", 403)]


async def test_writes_take_turns_across_workers_and_a_reaction_goes_first(github, redis):
    async with shop(github, redis) as one, shop(github, redis) as other:
        await other.get("")
        comments = asyncio.gather(*(one.write("POST", COMMENTS, {"body": body}) for body in "ab"))
        await until(lambda: calls(github, "/comments"))
        await other.write("POST", "issues/1/reactions", {"content": "eyes"}, WritePriority.URGENT)
        await comments

    assert [request.path.rpartition("/")[2] for request in github.requests[-3:]] == [
        "comments",
        "reactions",
        "comments",
    ]


async def test_the_hours_writes_are_shared_and_optional_ones_are_shed_first(redis):
    workers, made = [Pacer(RateLimits(redis), 1, gap_ms=0) for _ in range(2)], {}
    for need in reversed(WritePriority):
        with pytest.raises(RateLimited) as put_off:
            for count in range(1000):
                await workers[count % 2].wait_for_turn(need)
        made[need] = count
        assert 60 < put_off.value.retry_after <= 3600

    assert list(accumulate(made.values())) == [360, 480, 500]
    await Pacer(RateLimits(redis), 2).wait_for_turn(WritePriority.OPTIONAL)


async def test_an_optional_write_gives_way_to_one_that_waits(redis):
    one, other = (Pacer(RateLimits(redis), 1, gap_ms=600_000) for _ in range(2))
    await one.wait_for_turn(WritePriority.NEEDED)
    waiting = asyncio.create_task(one.wait_for_turn(WritePriority.NEEDED))
    while not await redis.keys("*:waiting:*"):
        await asyncio.sleep(0.01)
    with pytest.raises(RateLimited):
        await other.wait_for_turn(WritePriority.OPTIONAL)
    waiting.cancel()


async def test_a_limit_with_no_stated_wait_doubles_each_time_and_holds_both_apis(redis):
    quota, waits = Quota(RateLimits(redis), 1), []
    for _ in range(6):
        waits.append(await quota.hold("rest", RateLimited(403, "secondary", None)))
        assert await quota.hold("rest", RateLimited(403, "in flight beside it", None)) <= waits[-1]
        with pytest.raises(RateLimited):
            await quota.refuse_if_held("graphql")
        await redis.delete("arcus:quota:1:held")  # as time would

    assert waits == [60, 120, 240, 480, 900, 900]


async def test_a_low_quota_is_kept_for_needed_calls_and_a_spent_one_is_not_tried(github, redis):
    github.faults.hourly_quota = 11
    async with shop(github, redis) as one, shop(github, redis) as other:
        [page] = [page async for page in one.pages(COMMENTS)]
        for _ in range(8):
            assert not await other.quota_is_low()
            assert [page async for page in one.pages(COMMENTS, etag=page.etag)] == []
            await one.get("")
        assert await other.quota_is_low()
        with pytest.raises(RateLimited):
            await other.write("POST", COMMENTS, {"body": "optional"}, WritePriority.OPTIONAL)
        await other.write("POST", COMMENTS, {"body": "needed"})
        await one.get("")
        with pytest.raises(RateLimited) as spent:
            await other.get("")
        with pytest.raises(GitHubRefused, match="does not know"):  # GraphQL has its own
            await other.graphql("{ a }")

    assert spent.value.retry_after > 60
    assert 403 not in {request.status for request in github.requests}


async def test_a_new_token_that_is_refused_at_first_is_tried_again(github):
    github.faults.refuse("POST */comments", 401, "Bad credentials", times=2)
    async with shop(github) as repo:
        await repo.write("POST", COMMENTS, {"body": "hello"})

    assert calls(github, "/comments") == [("POST", 401), ("POST", 401), ("POST", 201)]


async def test_a_renamed_repository_is_read_and_written_under_its_old_name(github):
    github.lifecycle.move("demo/shop", "demo/store")
    async with shop(github) as repo:
        await repo.write("POST", COMMENTS, {"body": "once"})

        assert [comment["body"] for comment in await repo.list(COMMENTS)] == ["once"]
    assert calls(github, "/comments") == [("POST", 307), ("POST", 201), ("GET", 301), ("GET", 200)]


async def test_a_tree_made_through_the_api_is_the_local_one(github, tmp_path):
    local = await Repository.open(tmp_path / "local")
    files = {"gone.txt": b"x", "turns": b"file", "folder/only": b"y", "run.sh": b"#!/bin/sh\n"}
    odd = {"é 名.txt": "\ufeffa\r\nb".encode(), "empty": b"", "latin": b"\xe9", "image": b"\0\1", "same": b"\0\1"}
    odd |= {"turns/into": b"a folder", "folder": b"a file", "link": b"run.sh"}
    odd |= {f"many/{number}": b"%d" % number for number in range(ENTRIES_AT_ONCE)}
    async with shop(github) as repo:
        await local.fetch(Remote(f"{github.url}/demo/shop.git", await repo.token()), "main:refs/heads/main")
        start = await local.resolve("main")

        async def uploaded(tree, *parents):
            commit, before = await local.commit(tree, parents, "A change", ARCUS), len(github.requests)
            assert await upload_tree(repo, local, commit, list(parents)) == tree
            return commit, [request.path.rpartition("/")[2] for request in github.requests[before:]]

        first, _ = await uploaded(await local.with_files(start, files), start)
        tree = await local.with_files(first, dict.fromkeys(["gone.txt", "turns", "folder/only"]))
        tree = await local.with_files(tree, odd)
        found = await local.entries(tree)
        modes = {"run.sh": TreeEntry("100755", found["run.sh"].oid), "link": TreeEntry("120000", found["link"].oid)}
        tree = await local.with_entries(tree, modes | {"vendored": TreeEntry("160000", "1" * 40)})
        second, made = await uploaded(tree, first)
        assert made == ["blobs"] * 3 + ["trees"] * 3
        assert (await uploaded(await local.with_files(second, {"new": b"z"}), start, second))[1] == ["trees"]
        with pytest.raises(NeedsPerson, match="not UTF-8"):
            await uploaded(await local.with_files(start, {"caf\udce9": b"z"}), start)


@pytest.mark.parametrize(
    ("status", "headers", "wait"),
    [
        (429, {"retry-after": "7"}, 7),
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1"}, 1),
        (429, {}, 60),
        (403, {"retry-after": "7"}, 7),
        (503, {}, 2),
        (503, {"retry-after": "30"}, 30),
    ],
)
def test_how_long_to_wait(status, headers, wait):
    assert error_of(httpx.Response(status, headers=headers, text="<html>")).retry_after == wait


async def test_a_redirect_keeps_the_method_and_never_takes_the_token_elsewhere():
    async def answer(request):
        match request.path_params["path"].split("/"):
            case ["app", *_]:
                return JSONResponse({"token": "t", "expires_at": "2999-01-01T00:00:00Z"})
            case ["repos", _, _, "away"]:
                return RedirectResponse(request.url.replace(hostname="localhost", path="/api/v3/repositories/1"))
            case ["repos", *_]:
                return RedirectResponse("/api/v3/repositories/1/issues", 301)
        return JSONResponse([request.method, await request.json(), request.headers["authorization"]])

    async with serve_on_loopback(Starlette(routes=[Route("/api/v3/{path:path}", answer, methods=["POST"])])) as url:
        settings = Settings(app_id=1, private_key=private_key(), webhook_secret="s", github_url=url, pacing=False)
        async with GitHubApp(settings, None) as app:
            repo = app.repository(1, 1, "old/name")

            assert await repo.write("POST", "issues", {"title": "a"}) == ["POST", {"title": "a"}, "Bearer t"]
            with pytest.raises(GitHubRefused, match="not to ARCUS_GITHUB_URL"):
                await repo.write("POST", "away", {})


async def test_full_webhooks_of_an_issue_opened_with_the_label_are_one_event(github):
    await as_maintainer(github, "issues", {"title": "Another", "labels": ["arcus:start", "bug"]})

    trimmed = [trim(delivery.event, delivery.payload, 0) for delivery in github.deliveries]
    events = [event for event in map(parse_event, filter(None, trimmed)) if event.number == 2]

    assert len(events) == 2
    assert events[0].id == events[1].id


def test_the_client_loads_no_generated_model():
    def loaded(module):
        script = f"import sys, {module}; print(*sys.modules)"
        return set(subprocess.check_output([sys.executable, "-c", script], env=environment(), text=True).split())

    assert [name for name in loaded("bot.github.client") if "githubkit" in name and ".models." in name] == []
