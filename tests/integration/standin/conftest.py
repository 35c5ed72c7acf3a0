import asyncio
import os
import time
from contextlib import AsyncExitStack

import httpx
import jwt
import pytest

from bot.demo.github.server import StandInGitHub
from bot.demo.person import Person
from tests.support.github_schemas import judge_answer, judge_delivery

CART = "".join(f"line {number}\n" for number in range(1, 31))


@pytest.fixture
async def github(tmp_path):
    """Has demo/shop with one issue. Every webhook that a test causes is judged when it ends."""
    github = StandInGitHub(tmp_path / "github")
    await github.add_repository("demo/shop", {"README.md": "# Shop\n", "shop/cart.py": CART})
    github.add_issue("demo/shop", "Add discounts", "Ten percent off.")
    async with github.serving():
        yield github
    for delivery in github.deliveries:
        judge_delivery(delivery)


@pytest.fixture
async def client(github):
    """Makes plain HTTP clients, whose every answer is judged."""
    async with AsyncExitStack() as stack:

        def make(token, under="/repos/demo/shop"):
            client = httpx.AsyncClient(
                base_url=github.api_url + under,
                headers={"Authorization": f"Bearer {token}"} if token else {},
                event_hooks={"response": [judge_answer]},
                trust_env=False,
            )
            stack.push_async_callback(client.aclose)
            return client

        yield make


@pytest.fixture
def sign(github):
    def sign(**claims):
        now = int(time.time())
        defaults = {"iss": str(github.app_id), "iat": now - 60, "exp": now + 540}
        return jwt.encode(defaults | claims, github.private_key, "RS256")

    return sign


@pytest.fixture
def mint(client, sign):
    async def mint(**narrowing):
        app = client(sign(), "")
        installation = (await app.get("/repos/demo/shop/installation")).json()
        return await app.post(installation["access_tokens_url"], json=narrowing)

    return mint


@pytest.fixture
async def token(mint):
    return (await mint()).json()["token"]


@pytest.fixture
def app(client, token):
    return client(token)


@pytest.fixture
def maintainer(client):
    return client("maintainer")


@pytest.fixture
def outsider(client):
    return client("outsider")


@pytest.fixture
async def person(github):
    async with Person(github.api_url, "demo/shop", "maintainer") as person:
        yield person


@pytest.fixture
async def pull(person, app):
    """The App's pull request #2, from `topic`. It changes line 10 and says that it closes #1."""
    await person.create_ref("refs/heads/topic")
    await person.commit_file("topic", "shop/cart.py", CART.replace("line 10\n", "ten\n"), "Change line ten")
    fields = {"head": "topic", "base": "main", "title": "Discounts", "body": "Closes #1"}
    return (await app.post("/pulls", json=fields)).raise_for_status().json()


@pytest.fixture
def heard(github):
    """The names of the deliveries since it was last called."""
    seen = 0

    def heard():
        nonlocal seen
        names, seen = [delivery.name for delivery in github.deliveries[seen:]], len(github.deliveries)
        return names

    return heard


class Clone:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()

    async def git(self, *arguments):
        """The exit code, and all that git printed."""
        process = await asyncio.create_subprocess_exec(
            *("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments),
            cwd=self.folder,
            env={"PATH": os.environ["PATH"], "GIT_TERMINAL_PROMPT": "0", "GIT_CONFIG_NOSYSTEM": "1"},
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        output, _ = await process.communicate()
        return process.returncode, output.decode()

    async def commit(self, path, content=b"new\n", message="Add a file"):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(content)
        await self.git("add", "--all")
        await self.git("commit", "-m", message)
        return (await self.git("rev-parse", "HEAD"))[1].strip()


@pytest.fixture
def clone(github, tmp_path_factory):
    async def clone(token, repo="demo/shop"):
        clone = Clone(tmp_path_factory.mktemp("clone") / "shop")
        url = github.url.replace("//", f"//x-access-token:{token}@" if token else "//")
        clone.exit_code, _ = await clone.git("clone", f"{url}/{repo}.git", ".")
        return clone

    return clone
