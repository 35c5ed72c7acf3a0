import httpx
import pytest

from bot.base.settings import BadSettings, WorkSettings, operator_token
from bot.server.dashboard.app import MAX_FORM_BYTES
from bot.server.dashboard.tickets import Tickets
from bot.store.tickets import TicketDigests
from tests.support.dashboard import BEARER, TOKEN

PAGES = ["/", "/metrics", "/setup", "/setup/callback?code=a&state=b", "/runs/ended", "/runs/7/1/1", "/not-built-yet"]


async def test_nothing_is_shown_without_the_token(open_pages, board):
    await board.start(1, "A private title")
    stranger = await open_pages()
    wrong = ["", "Bearer", f"Bearer {TOKEN}x", f"Bearer {TOKEN[:-1]}", f"Basic {TOKEN}", "Bearer é".encode()]

    for path in [*PAGES, f"/?token={TOKEN}", f"/?link={TOKEN}", "/?link="]:
        for method in ("GET", "POST", "DELETE"):
            answer = await stranger.request(method, path)
            assert (answer.status_code, "A private title" in answer.text) == (401, False), (method, path)
    for credential in wrong:
        assert (await stranger.get("/metrics", headers={"Authorization": credential})).status_code == 401
    assert "A private title" in (await stranger.get("/", headers={"Authorization": f"bearer  {TOKEN}"})).text


async def test_signing_in_gives_a_cookie_that_is_not_the_token_and_signing_out_ends_it(open_pages):
    browser = await open_pages()
    assert "not the operator&#39;s token" in (await browser.post("/", data={"token": "guess"})).text

    answer = await browser.post("/runs/ended?page=2", data={"token": f" {TOKEN}\r\n"})
    cookie = answer.headers["set-cookie"]
    assert answer.headers["location"] == "/runs/ended?page=2"
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and TOKEN not in cookie
    assert (await browser.get("/")).status_code == 200

    assert (await browser.post("/sign-out", headers={"Sec-Fetch-Site": "same-site"})).status_code == 403
    await browser.post("/sign-out")
    assert (await browser.get("/", headers={"Cookie": cookie.partition(";")[0]})).status_code == 401


async def test_signing_in_stays_on_this_site_and_is_secure_behind_tls(open_pages):
    browser = await open_pages()
    address = httpx.URL(str(browser.base_url)).copy_with(raw_path=b"//example.com/")

    answer = await browser.post(address, data={"token": TOKEN}, headers={"X-Forwarded-Proto": "https"})

    assert answer.headers["location"] == "/example.com/"
    assert "Secure" in answer.headers["set-cookie"]


async def test_a_link_signs_in_once(open_pages, redis):
    first, second = await open_pages(), await open_pages()
    link = await Tickets(TicketDigests(redis), TOKEN).link("/")
    forged = [
        await Tickets(TicketDigests(redis), "an earlier token").link("/"),
        f"/?link={await Tickets(TicketDigests(redis), TOKEN).issue('state')}",
    ]

    assert (await first.get(link)).headers["location"] == "/"
    assert (await first.get("/")).status_code == 200
    for refused in [link, *forged]:
        answer = await second.get(refused)
        assert (answer.status_code, "That link has been used" in answer.text) == (401, True)
    assert not any(link.partition("=")[2].encode() in key for key in await redis.keys())


@pytest.mark.parametrize("headers", [{}, BEARER])
async def test_every_answer_forbids_outside_assets_referrers_and_caching(open_pages, headers):
    browser = await open_pages()

    for path in PAGES:
        answer = await browser.get(path, headers=headers)
        policy = answer.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy and "http" not in policy
        assert (answer.headers["referrer-policy"], answer.headers["cache-control"]) == ("no-referrer", "no-store")


@pytest.mark.parametrize("headers", [{}, BEARER], ids=["a stranger", "the operator"])
@pytest.mark.parametrize("chunked", [False, True])
async def test_a_form_over_the_limit_is_refused(open_pages, headers, chunked):
    browser, form = await open_pages(has_app=False), b"x" * (MAX_FORM_BYTES + 1)

    async def chunks():
        yield form

    answer = await browser.post("/setup", content=chunks() if chunked else form, headers=headers)

    assert answer.status_code == 413


def test_a_token_is_made_once_and_an_emptied_file_lets_nobody_in(tmp_path):
    settings, file = WorkSettings(data_dir=tmp_path), tmp_path / "operator-token"
    assert operator_token(settings) == operator_token(settings) == file.read_text().strip()

    file.write_text(f"{TOKEN}\r\n", "utf-8-sig")
    assert operator_token(settings) == TOKEN
    file.write_text("\n")
    with pytest.raises(BadSettings, match="Delete it to have one made"):
        operator_token(settings)
