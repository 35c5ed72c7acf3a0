import html
import json
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from bot.base.credentials import read_app
from bot.base.settings import WorkSettings
from bot.demo.github.server import StandInGitHub
from bot.server.dashboard.registration import webhook_url
from tests.support.dashboard import BEARER
from tests.support.github_schemas import conform
from tests.support.service import environment, private_key

SAMPLE = (
    Path(__file__).parents[2] / "web/app-format-1.json"
)  # never edit it: add a migration, and a sample of the new format


@pytest.fixture
async def github(tmp_path):
    github = StandInGitHub(tmp_path / "github")
    await github.add_repository("acme/calc", {})
    async with github.serving():
        yield github


async def form_of(browser):
    browser.headers.update(BEARER)
    return {"manifest": html.unescape(re.search(r'name="manifest" value="(.*?)"', (await browser.get("/")).text)[1])}


async def way_back(browser):
    """Confirms the App on GitHub, which answers with the address that finishes set-up."""
    form = await form_of(browser)
    on_github = (await browser.post("/setup", data=form)).headers["location"]
    answer = await browser.post(on_github, data=form | {"confirmed": "yes"})
    assert answer.status_code == 303, answer.text
    return httpx.URL(answer.headers["location"])


@pytest.mark.parametrize("gives_secret", [True, False])
async def test_with_a_public_address_github_and_arcus_end_up_with_one_secret(
    github, open_pages, tmp_path, gives_secret
):
    github.registration.gives_secret = gives_secret
    browser = await open_pages(False, github_url=github.url, public_url="Arcus.example.com/")

    back = await way_back(browser)
    answer = await browser.get(back.raw_path.decode())  # as the proxy in front would pass it on

    manifest, stored = github.registration.manifest, read_app(tmp_path / "data")
    assert back.host == "arcus.example.com"
    assert manifest["hook_attributes"]["url"] == "https://arcus.example.com/webhook"
    assert "issue_comment" in manifest["default_events"] and manifest["public"] is False
    assert answer.headers["location"] == f"{github.url}/github-apps/arcus/installations/new"
    assert (stored.private_key, stored.webhook_secret) == (github.private_key, github.webhook_secret)


async def test_the_key_is_kept_even_if_github_will_not_take_a_secret(github, open_pages, tmp_path):
    github.registration.gives_secret = False
    github.faults.bad_gateway("PATCH /app/hook/config", landed=False, times=None)
    browser = await open_pages(False, github_url=github.url, public_url="arcus.example.com")

    answer = await browser.get((await way_back(browser)).raw_path.decode())

    stored = read_app(tmp_path / "data")
    assert stored.private_key == github.private_key
    assert "Copy <code>webhook_secret</code>" in answer.text and stored.webhook_secret not in answer.text


async def test_a_forged_or_repeated_return_stores_nothing_and_replaces_nothing(github, open_pages, tmp_path):
    browser = await open_pages(False, github_url=github.url)
    first, second = await way_back(browser), await way_back(browser)

    for forged, status in {("state", "forged"): 403, ("state", ""): 403, ("code", "../../app"): 400}.items():
        assert (await browser.get(first.copy_set_param(*forged))).status_code == status
        assert read_app(tmp_path / "data") is None
    assert (await browser.get(first)).status_code == 303

    stored = read_app(tmp_path / "data")
    again = [await browser.get(first), await browser.get(second), await browser.post("/setup")]
    assert [answer.status_code for answer in again] == [409] * 3
    assert read_app(tmp_path / "data") == stored and len(stored.webhook_secret) == 64
    assert 'name="manifest"' not in (await browser.get("/setup")).text

    (tmp_path / "data/app.json").unlink()
    assert (await browser.get(first)).status_code == 403


async def test_the_stand_in_is_as_strict_about_a_manifest_as_github(github, open_pages):
    browser = await open_pages(False, github_url=github.url)
    good = json.loads((await form_of(browser))["manifest"])
    local = {"hook_attributes": {"url": "http://localhost:8000/webhook"}}
    for fault in (local, {"default_events": ["issues"]}, {"hook_attributes": {"active": False}}, {"name": "a" * 35}):
        answer = await browser.post(f"{github.url}/settings/apps/new", data={"manifest": json.dumps(good | fault)})
        assert answer.status_code == 422, fault

    conversion = f"{github.api_url}/app-manifests/{(await way_back(browser)).params['code']}/conversions"
    conform("AppManifestsCodeConversionsPostResponse201", (await browser.post(conversion)).json())
    assert (await browser.post(conversion)).status_code == 404


async def test_an_app_from_the_environment_is_not_replaced_either(operator):
    assert (await operator.post("/setup")).status_code == 409
    assert "ARCUS_APP_ID" in (await operator.get("/setup")).text


async def test_an_organisation_is_read_as_people_type_it(open_pages):
    browser = await open_pages(False)
    form = await form_of(browser)

    async def target(typed):
        answer = await browser.post("/setup", data=form | {"organisation": typed})
        return answer.headers.get("location", str(answer.status_code)).partition("?state=")[0]

    for typed in ("acme", " @acme ", "https://github.com/acme/", "github.com/orgs/acme/people", "acme/calc"):
        assert await target(typed) == "https://github.com/organizations/acme/settings/apps/new", typed
    assert await target(" ") == "https://github.com/settings/apps/new"
    assert [await target(typed) for typed in ("Acme Ltd", "..", "a?b", "a" * 40)] == ["400"] * 4


@pytest.mark.parametrize(
    ("public_url", "github_url", "has_webhook"),
    [
        (None, "github.com", False),
        ("http://localhost:8000", "github.com", False),
        ("http://[::1]:8000", "git.example.com", False),
        ("http://192.168.1.5", "github.com", False),
        ("http://192.168.1.5", "git.example.com", True),
        ("https://arcus.example.com/webhook", "github.com", True),
    ],
)
def test_a_webhook_is_asked_for_only_where_github_can_deliver(public_url, github_url, has_webhook):
    assert bool(webhook_url(WorkSettings(public_url=public_url, github_url=github_url))) is has_webhook


def test_every_command_finds_the_stored_app_or_says_what_is_wrong_with_it(tmp_path):
    sample = json.loads(SAMPLE.read_text()) | {"private_key": private_key()}  # so that no key is committed
    files = {
        "good": "\ufeff" + json.dumps(sample, indent=1).replace("\n", "\r\n"),
        "newer": json.dumps(sample | {"format": 2}),
        "cut": json.dumps(sample)[:900],
    }
    for name, text in files.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "app.json").write_text(text, "utf-8")
    script = """
import os, sys
from bot.base.settings import BadSettings, load_settings
for os.environ["ARCUS_DATA_DIR"] in sys.argv[1:]:
    try:
        found = load_settings()
        print(found.app_id, found.api_url, found.webhook_secret.get_secret_value())
    except BadSettings as error:
        print(*error.problems)
"""
    command = [sys.executable, "-c", script, *(tmp_path / name for name in (*files, "none"))]
    said = subprocess.check_output(command, env=environment(ANTHROPIC_API_KEY="unused"), text=True)

    good, newer, cut, none = said.splitlines()
    assert good == "424242 https://github.example.com/api/v3 a-secret-from-github"
    assert "its format is missing or wrong" in newer and "not a JSON object" in cut and "arcus serve" in none
    assert "BEGIN" not in said
