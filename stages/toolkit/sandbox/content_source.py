"""Where a repository's submodules and LFS files are fetched from, and with which token.

A `.gitmodules` is untrusted. All that it supplies is a host and a path, from which the address is made afresh.
"""

import re
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import urljoin, urlsplit

from stages.toolkit.base import files
from stages.toolkit.git.remote import Remote
from stages.toolkit.sandbox.proxy import Proxy
from stages.toolkit.sandbox.registries import Registries

_HOST = r"(?:[\w.:%~+-]+@)?(?P<host>[a-z0-9][a-z0-9.-]*)"
_PATH = r"(?P<path>(?:[\w~+.][\w~+.-]*/)*[\w~+.][\w~+.-]*)/?"
_WITH_SCHEME = re.compile(rf"(?P<scheme>https?|ssh|git|git\+ssh)://{_HOST}(?P<port>:\d{{1,5}})?/{_PATH}", re.I | re.A)
_LIKE_SCP = re.compile(rf"(?P<scheme>){_HOST}(?P<port>):/?{_PATH}", re.I | re.A)  # git@host:owner/name
MAX_URL_CHARACTERS = 500


class Unavailable(Exception):
    """A submodule cannot be fetched. The text gives the cause and, where there is one, the next step."""


async def _no_token(full_name: str) -> None:
    return None


@dataclass(frozen=True)
class ContentSource:
    remote: Callable[[], Awaitable[Remote]]
    # Gives the token for OWNER/NAME on the same host, if the operator lets repositories use it as a submodule.
    token_for: Callable[[str], Awaitable[str | None]] = _no_token

    @classmethod
    def at(cls, checkout: Path) -> Self:
        """A checkout on this machine. Nothing is fetched over a network for it."""

        async def remote() -> Remote:
            return Remote(str(checkout.resolve()))

        return cls(remote)

    @asynccontextmanager
    async def reach(self, url: str, trusted: bool, registries: Registries) -> AsyncIterator[Remote]:
        """Give the remote for `url`, with the token or the proxy that it may use.

        `url` is the repository's own, or comes from `address`. It is `trusted` if the base names it too.
        """
        own = await self.remote()
        site = own.url.rsplit("/", 2)[0]
        if own.is_local:
            yield Remote(url)
        elif url.lower().removesuffix(".git") == own.url.lower().removesuffix(".git"):
            yield own
        elif url.rsplit("/", 2)[0] == site:
            name = url.removeprefix(f"{site}/").removesuffix(".git")
            yield Remote(url, await self.token_for(name) if trusted else None)
        elif trusted:
            proxy = Proxy(registries)
            with socket.create_server(("127.0.0.1", 0)) as listener:
                async with proxy.serving(listener):
                    yield Remote(url, proxy=proxy.environment(listener.getsockname()[1])["https_proxy"])
        else:
            raise Unavailable("It is on another host, and the base does not name it. Merge that line first.")


def address(parent: str, path: str, declared: str | None) -> str:
    """Return where the submodule at `path` of the repository at `parent` is fetched from."""
    if parent.startswith("/"):
        folder = Path(parent, path)
        if files.is_folder(folder) and ".." not in folder.parts and (folder / ".git").exists():
            return str(folder)
        raise Unavailable("It is not checked out. Run `git submodule update --init --recursive`.")
    if not declared:
        raise Unavailable("`.gitmodules` gives it no address.")
    url = urljoin(f"{parent}/", declared) if declared.startswith(("./", "../")) else declared
    found = _match_url(url)
    if not found or {".", ".."} & set(found["path"].split("/")):
        raise Unavailable("Its address in `.gitmodules` is not that of a repository on a server.")
    own, scheme, host = urlsplit(parent), found["scheme"].lower(), found["host"].lower()
    if scheme.startswith("http"):
        port = (found["port"] or "").removesuffix(":443")
        is_own_host = host.removeprefix("www.") + port == own.netloc
    else:  # An SSH or git address is fetched over HTTPS, so its port does not apply.
        port = ""
        is_own_host = host == own.hostname
    if is_own_host:
        return f"{own.scheme}://{own.netloc}/{found['path']}"
    return f"{'http' if scheme == 'http' else 'https'}://{host}{port}/{found['path']}"


def _match_url(url: str) -> re.Match[str] | None:
    if len(url) > MAX_URL_CHARACTERS:
        return None
    return _WITH_SCHEME.fullmatch(url) or _LIKE_SCP.fullmatch(url)
