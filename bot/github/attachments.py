"""Images attached to an issue. GitHub's HTML of a post holds signed addresses for them, so no token is ever sent."""

import asyncio
import re
from collections.abc import Mapping
from functools import partial

import httpx

from bot.github.client import RepoClient
from bot.github.errors import GitHubRefused
from stages.framework.artifacts.story_images import MAX_STORY_IMAGES, sources_in, sources_in_html, take_images
from stages.toolkit.base.fit_image import UnusableImage, check_size

DOWNLOAD_SECONDS = 20
MOST_REDIRECTS = 3
# Not camo.githubusercontent.com, which fetches from any site.
_FILE_HOSTS_OF_GITHUB_COM = (
    *(f"{name}.githubusercontent.com" for name in ("private-user-images", "user-images", "objects", "raw")),
    "github-production-user-asset-6210df.s3.amazonaws.com",
)
_ASSET_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


async def take_attachments(client: RepoClient, site: str, posts: Mapping[str, str]) -> dict[str, str]:
    """`posts` has the story's texts by their paths in the API, and `site` is any address on GitHub."""
    home = httpx.URL(site)
    shown_in = await asyncio.to_thread(lambda: {each: path for path in posts for each in sources_in(posts[path])})
    if not shown_in:
        return {}
    sources = sorted(shown_in, key=lambda source: not is_hosted(source, home))  # badges must not crowd them out
    paths = {shown_in[source] for source in sources[:MAX_STORY_IMAGES] if is_hosted(source, home)}
    pages = await asyncio.gather(*map(partial(_html, client), paths))
    signed = {_asset(each): each for page in pages for each in sources_in_html(page) if is_hosted(each, home)}

    async def load(source: str) -> bytes:
        if not is_hosted(source, home):
            raise UnusableImage("it is not hosted on GitHub")
        try:
            async with asyncio.timeout(DOWNLOAD_SECONDS):
                return await _download(http, signed.get(_asset(source), source), home)
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError):
            raise UnusableImage("its download failed") from None

    async with httpx.AsyncClient(timeout=DOWNLOAD_SECONDS, headers={"accept-encoding": "identity"}) as http:
        return await take_images(sources, load)


async def _html(client: RepoClient, path: str) -> str:
    try:
        return await client.body_html(path)
    except GitHubRefused:  # the comment has just been deleted
        return ""


def is_hosted(source: str, home: httpx.URL) -> bool:
    try:
        url = httpx.URL(source)
        host = url.host
    except (httpx.InvalidURL, UnicodeError):
        return False
    if (url.scheme, url.port) != (home.scheme, home.port) or url.userinfo:
        return False
    others = _FILE_HOSTS_OF_GITHUB_COM if home.host == "github.com" else (f"media.{home.host}", f"raw.{home.host}")
    return host in (home.host, *others)


def _asset(source: str) -> str:
    """What the address that a person pasted and the signed one have in common."""
    return found[0].lower() if (found := _ASSET_ID.search(source.partition("?")[0])) else source


async def _download(http: httpx.AsyncClient, address: str, home: httpx.URL) -> bytes:
    for _ in range(MOST_REDIRECTS + 1):
        async with http.stream("GET", address) as response:
            if response.next_request is None:
                return await _content(response)
            address = str(response.next_request.url)
        if not is_hosted(address, home):
            break
    raise UnusableImage("its address leads away from GitHub")


async def _content(response: httpx.Response) -> bytes:
    if not response.is_success:
        raise UnusableImage(f"GitHub answered HTTP {response.status_code}")
    content = bytearray()
    async for piece in response.aiter_raw():
        content += piece
        check_size(len(content))
    return bytes(content)
