import contextlib
import shutil

import httpx
import pytest

from bot.base.process.serving import serve_on_loopback
from bot.base.settings import Settings, WorkSettings
from bot.server.dashboard.app import create_pages
from bot.server.dashboard.tickets import Tickets
from bot.store.connection import connect
from bot.store.store import Store
from bot.store.tickets import TicketDigests
from stages.framework.engine.manifest import load_manifest
from tests.support.dashboard import BEARER, TOKEN, Board
from tests.support.service import private_key

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
async def redis(redis_url):
    async with connect(redis_url) as client:
        yield client


@pytest.fixture
async def open_pages(redis, tmp_path):
    """Serves the pages with these settings, and gives a client that has not signed in."""
    async with contextlib.AsyncExitStack() as parts:

        async def open_pages(has_app=True, **settings):
            settings |= {"data_dir": tmp_path / "data"}
            app = {"app_id": 1, "private_key": private_key(), "webhook_secret": "the-webhook-secret"}
            loaded = Settings(**settings, **app) if has_app else WorkSettings(**settings)
            pages = create_pages(loaded, Store(redis, load_manifest()), Tickets(TicketDigests(redis), TOKEN))
            url = await parts.enter_async_context(serve_on_loopback(pages))
            return await parts.enter_async_context(httpx.AsyncClient(base_url=url, trust_env=False, timeout=60))

        yield open_pages


@pytest.fixture
async def operator(open_pages):
    client = await open_pages()
    client.headers.update(BEARER)
    return client


@pytest.fixture
async def board(redis):
    return await Board(redis).open()


@pytest.fixture
async def page():
    """In Chromium. A script's error, a breach of a page's policy or a request to another host fails the test."""
    from playwright.async_api import async_playwright, expect

    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("Chromium is not installed.")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page, faults = await browser.new_page(), []
        page.set_default_timeout(180_000)
        expect.set_options(timeout=180_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        yield page
        await browser.close()
    assert faults == []
