"""Downloads the images attached to an issue. GitHub's HTML of a post has signed addresses, so no token is sent."""

import asyncio
import re
from collections.abc import Mapping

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
    """The images that the posts show, as artifacts. `posts` has texts by API path; `site` is any address on GitHub."""
    github_url = httpx.URL(site)
    post_of = await asyncio.to_thread(_posts_by_image, posts)
    if not post_of:
        return {}
    sources = sorted(
        post_of, key=lambda source: not is_hosted(source, github_url)
    )  # badges must not crowd out attachments
    paths = {post_of[source] for source in sources[:MAX_STORY_IMAGES] if is_hosted(source, github_url)}
    pages = await asyncio.gather(*(_html(client, path) for path in paths))
    addresses = [address for page in pages for address in sources_in_html(page)]
    signed = {_asset_id(address): address for address in addresses if is_hosted(address, github_url)}

    async def load(source: str) -> bytes:
        if not is_hosted(source, github_url):
            raise UnusableImage("it is not hosted on GitHub")
        try:
            async with asyncio.timeout(DOWNLOAD_SECONDS):
                return await _download(http, signed.get(_asset_id(source), source), github_url)
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError):
            raise UnusableImage("its download failed") from None

    async with httpx.AsyncClient(timeout=DOWNLOAD_SECONDS, headers={"accept-encoding": "identity"}) as http:
        return await take_images(sources, load)


def _posts_by_image(posts: Mapping[str, str]) -> dict[str, str]:
    return {source: path for path, text in posts.items() for source in sources_in(text)}


async def _html(client: RepoClient, path: str) -> str:
    try:
        return await client.body_html(path)
    except GitHubRefused:  # the comment has just been deleted
        return ""


def is_hosted(source: str, github_url: httpx.URL) -> bool:
    """Whether an address is on this GitHub site, or on one of its file hosts."""
    try:
        url = httpx.URL(source)
        host = url.host
    except (httpx.InvalidURL, UnicodeError):
        return False
    if (url.scheme, url.port) != (github_url.scheme, github_url.port) or url.userinfo:
        return False
    if github_url.host == "github.com":
        return host in (github_url.host, *_FILE_HOSTS_OF_GITHUB_COM)
    return host in (github_url.host, f"media.{github_url.host}", f"raw.{github_url.host}")


def _asset_id(source: str) -> str:
    """What the address that a person pasted and the signed one have in common."""
    found = _ASSET_ID.search(source.partition("?")[0])
    return found[0].lower() if found else source


async def _download(http: httpx.AsyncClient, address: str, github_url: httpx.URL) -> bytes:
    """Download an image, following redirects only within GitHub."""
    for _ in range(MOST_REDIRECTS + 1):
        async with http.stream("GET", address) as response:
            if response.next_request is None:
                return await _content(response)
            address = str(response.next_request.url)
        if not is_hosted(address, github_url):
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
