"""Where a repository's submodules and LFS files come from, and who is told which token.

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
_URLS = [
    re.compile(rf"(?P<scheme>https?|ssh|git|git\+ssh)://{_HOST}(?P<port>:\d{{1,5}})?/{_PATH}", re.I | re.A),
    re.compile(rf"(?P<scheme>){_HOST}(?P<port>):/?{_PATH}", re.I | re.A),
]
MAX_URL_CHARACTERS = 500


class Unavailable(Exception):
    """Its text gives the cause and, where there is one, the next step."""


async def _no_token(full_name: str) -> None:
    return None


@dataclass(frozen=True)
class Origin:
    remote: Callable[[], Awaitable[Remote]]
    # For OWNER/NAME on the same host, if the operator lets repositories use it as a submodule.
    token_for: Callable[[str], Awaitable[str | None]] = _no_token

    @classmethod
    def at(cls, checkout: Path) -> Self:
        """A checkout on this machine. Nothing is fetched over a network for it."""

        async def remote() -> Remote:
            return Remote(str(checkout.resolve()))

        return cls(remote)

    @asynccontextmanager
    async def reach(self, url: str, trusted: bool, registries: Registries) -> AsyncIterator[Remote]:
        """`url` is the repository's own, or comes from `address`. It is `trusted` if the base names it too."""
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
    """Where the submodule at `path` of the repository at `parent` is fetched from."""
    if parent.startswith("/"):
        if files.is_folder(folder := Path(parent, path)) and ".." not in folder.parts and (folder / ".git").exists():
            return str(folder)
        raise Unavailable("It is not checked out. Run `git submodule update --init --recursive`.")
    if not declared:
        raise Unavailable("`.gitmodules` gives it no address.")
    url = urljoin(f"{parent}/", declared) if declared.startswith(("./", "../")) else declared
    found = next(filter(None, (form.fullmatch(url) for form in _URLS if len(url) <= MAX_URL_CHARACTERS)), None)
    if not found or {".", ".."} & set(found["path"].split("/")):
        raise Unavailable("Its address in `.gitmodules` is not that of a repository on a server.")
    own, scheme, host = urlsplit(parent), found["scheme"].lower(), found["host"].lower()
    port = (found["port"] or "").removesuffix(":443") if scheme.startswith("http") else None
    if (host == own.hostname) if port is None else (host.removeprefix("www.") + port == own.netloc):
        return f"{own.scheme}://{own.netloc}/{found['path']}"
    return f"{'http' if scheme == 'http' else 'https'}://{host}{port or ''}/{found['path']}"
