"""The two first meetings with Arcus, each through its real command and in Chromium."""

import json
import os
import stat

import httpx
import pytest
from playwright.async_api import expect

from bot.demo.github.server import StandInGitHub
from tests.support.dashboard import arcus, fits_a_phone
from tests.support.service import environment, free_port, until


async def test_one_link_and_two_confirmations_make_a_working_app(page, tmp_path, redis_url):
    github, data, log, port = StandInGitHub(tmp_path / "github"), tmp_path / "data", tmp_path / "log", free_port()
    repository = await github.add_repository("acme/calc", {})
    async with (
        github.serving(),
        httpx.AsyncClient(trust_env=False, timeout=60) as stranger,
    ):
        settings = {"ARCUS_GITHUB_URL": github.url, "ARCUS_DATA_DIR": str(data), "ARCUS_REDIS_URL": redis_url}
        env = environment(
            **settings, ARCUS_POLL_SECONDS="0.3", ARCUS_MODEL="openai-chat:unused", OPENAI_BASE_URL=github.url
        )
        async with arcus("serve", "--port", str(port), env=env, log=log) as server:
            url, link = f"http://127.0.0.1:{port}", (await server.prints(r"http://\S+/setup\?link=\S+"))[0]
            assert (await stranger.get(f"{url}/healthz")).is_success
            assert server.children() == []  # no worker without an App

            await page.goto(link)
            assert page.url == f"{url}/setup" and await fits_a_phone(page)
            assert (await stranger.get(link)).status_code == 401
            await page.get_by_label("Organisation").fill(" @Acme ")
            await page.get_by_role("button", name="Create the App").click()
            await page.get_by_role("button", name="Create GitHub App for acme").click()
            await server.prints("listening")
            await page.get_by_role("button", name="Install").click()
            await page.get_by_role("link", name="Open the dashboard").click()
            await expect(page.get_by_role("heading", level=1)).to_have_text("Nothing waits for a person")

            await until(lambda: repository.label("arcus:start"))  # the worker has the App, and found it installed
            assert "hook_attributes" not in github.registration.manifest
            assert {stat.S_IMODE((data / name).stat().st_mode) for name in ("app.json", "operator-token")} == {0o600}

            token = (data / "operator-token").read_text().strip()
            await page.get_by_role("button", name="Sign out").click()
            await page.get_by_label("token").fill(token)
            await page.keyboard.press("Enter")
            await expect(page.get_by_role("heading", level=1)).to_have_text("Nothing waits for a person")
            metrics = await stranger.get(f"{url}/metrics", headers={"Authorization": f"Bearer {token}"})
            assert "arcus_runs" in metrics.text
            assert (await stranger.post(f"{url}/webhook", content=b"{}")).status_code == 401
    secrets = [token, json.loads((data / "app.json").read_text())["webhook_secret"], "PRIVATE KEY", "Traceback"]
    assert [secret for secret in secrets if secret in log.read_text()] == []


@pytest.mark.timeout(600)
async def test_the_demo_leads_a_newcomer_from_the_label_to_the_dashboard(page, tmp_path):
    env = {name: value for name, value in os.environ.items() if not name.startswith("ARCUS_")}
    env["TMPDIR"] = str(tmp_path)
    async with arcus("demo", "--serve", "--port", str(free_port()), env=env, log=tmp_path / "log") as demo:
        await page.goto((await demo.prints(r"http://\S+/issues/1"))[0])
        await expect(page.get_by_role("banner")).to_contain_text("This is not GitHub, and the model is a script")
        guide = page.get_by_role("complementary")
        await guide.get_by_role("button", name="Add arcus:start").click()
        await expect(guide).to_contain_text("Read its latest comment on #4")  # it appears with no reload
        await guide.get_by_role("link", name="Go to #4").click()

        await expect(guide).to_contain_text("answer /approve")
        await page.get_by_role("link", name="plan.md").last.click()
        await expect(page.get_by_role("heading", name="Task 1")).to_be_visible()
        await page.go_back()
        await page.get_by_label("Comment as maintainer").fill("/approve")
        await page.get_by_role("button", name="Comment").click()
        await page.wait_for_url("**/pull/4#issuecomment-*")
        await page.get_by_label("Comment as maintainer").fill("Half a thought")
        await expect(guide).to_contain_text("leads with the proof")
        await expect(page.get_by_label("Comment as maintainer")).to_have_value("Half a thought")
        assert await fits_a_phone(page)

        await guide.get_by_role("link", name="See the annotations").click()
        await expect(page.locator(".diff + .annotation").first).to_be_visible()
        assert await fits_a_phone(page)

        await guide.get_by_role("link", name="Open the dashboard").click()
        await expect(page.get_by_role("heading", level=1)).to_have_text("1 run waits for a person")
        await expect(page.get_by_role("link", name="Merge the pull request")).to_be_visible()
        assert await fits_a_phone(page)
        await page.get_by_role("link", name="Discount codes").click()
        await expect(page.locator("#proof .witness").first).to_contain_text("failed → passed")
        assert await fits_a_phone(page)
        await page.locator("#step-task_1 summary").click()
        await page.locator("#step-task_1").get_by_role("link", name="Transcript of builder").first.click()
        await expect(page.get_by_role("main")).to_contain_text("model calls")

        [log] = tmp_path.glob("arcus-demo-*/service.log")
        lines = [json.loads(line) for line in log.read_text().splitlines() if line.startswith("{")]
        [ended] = [line for line in lines if (line["event"], line.get("step")) == ("step ended", "task_1")]
        assert f"/runs/{ended['run']}/" in page.url and "link=" not in log.read_text()
