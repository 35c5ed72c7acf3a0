"""The HTTP proxy that is set-up's only way out of the sandbox."""

import asyncio
import base64
import re
import secrets
import socket
import ssl
from collections.abc import Collection
from contextlib import closing, suppress
from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address, ip_network
from urllib.parse import SplitResult, urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from stages.toolkit.sandbox.outside_server import OutsideServer
from stages.toolkit.sandbox.registries import Registries, authorization

# Not `is_private`, which also covers the documentation and benchmark ranges where mirrors and VPNs put public names.
INTERNAL = [
    ip_network(network)
    for network in (
        *("0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "168.63.129.16/32", "169.254.0.0/16"),
        *("172.16.0.0/12", "192.0.0.0/24", "192.168.0.0/16", "224.0.0.0/3"),
        *("::/96", "64:ff9b:1::/48", "fc00::/7", "fe80::/9", "ff00::/8"),
    )
]
NAT64 = ip_network("64:ff9b::/96")
CONNECT_SECONDS = 30
# The only headers that a private registry is sent. Others could override the method or the path.
DOWNLOAD_HEADERS = (
    "accept",
    "accept-encoding",
    "user-agent",
    "range",
    "if-range",
    "if-none-match",
    "if-modified-since",
)
HOP_HEADERS = ("connection", "proxy-connection", "proxy-authorization", "keep-alive", "host")

StreamPair = tuple[asyncio.StreamReader, asyncio.StreamWriter]


def is_internal(text: str) -> bool:
    """Whether an IP address is not on the public internet. An IPv4 address wrapped in IPv6 counts as itself."""
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        translated = ip_address(address.packed[-4:]) if address in NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return any(address in network for network in INTERNAL)


class NotPermitted(Exception):
    """The proxy refuses a request. The text is the reason, which set-up's error quotes."""


@dataclass(frozen=True)
class ProxyRequest:
    method: str
    host: str
    port: int
    path: str
    headers: list[tuple[str, str]]

    @classmethod
    def parse(cls, head: bytes) -> "ProxyRequest":
        first, *lines = head.decode("latin-1").strip().split("\r\n")
        # Some servers end a line at a bare LF, and would give the credentials to a second request hidden behind it.
        if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", "".join([first, *lines])):
            raise ValueError("A control character in the request's head")
        method, target, _ = first.split(" ")
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        if not url.hostname:
            raise ValueError(f"No host in {target!r}")
        headers = [(name.lower(), value.strip()) for name, _, value in (line.partition(":") for line in lines)]
        path = (url.path or "/") + (f"?{url.query}" if url.query else "")
        return cls(method, url.hostname, url.port or 80, path, headers)


class Proxy(OutsideServer):
    """Reaches the operator's registries, and any public host or only those in `allowed`. It records where it went."""

    def __init__(self, registries: Registries, allowed: Collection[str] | None = None) -> None:
        self.registries = registries
        self.allowed = allowed
        self.reached: set[str] = set()
        self.refused: dict[str, str] = {}
        self.unreachable: set[str] = set()
        self._password = secrets.token_hex(16)

    def environment(self, port: int) -> dict[str, str]:
        url = f"http://arcus:{self._password}@127.0.0.1:{port}"
        names = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY")
        return dict.fromkeys(names, url)

    async def _handle(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            try:
                request = ProxyRequest.parse(await reader.readuntil(b"\r\n\r\n"))
                offered = dict(request.headers).get("proxy-authorization", "").rpartition(" ")[2]
                if not secrets.compare_digest(offered.encode(), base64.b64encode(f"arcus:{self._password}".encode())):
                    writer.write(_http_response("407 Proxy Authentication Required"))
                    return
                upstream = await asyncio.wait_for(self._open(request), CONNECT_SECONDS)
            except NotPermitted as refusal:
                self.refused[f"{request.host}:{request.port}"] = str(refusal)
                writer.write(_http_response("403 Forbidden"))
            except ValueError:
                writer.write(_http_response("400 Bad Request"))
            except OSError:
                writer.write(_http_response("502 Bad Gateway"))
            else:
                if request.method == "CONNECT":
                    writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                await _relay((reader, writer), upstream)

    async def _open(self, request: ProxyRequest) -> StreamPair:
        if request.method == "CONNECT":
            return await self._connect(request.host, request.port)
        host, port, context = request.host, request.port, None
        headers = [(name, value) for name, value in request.headers if name not in HOP_HEADERS]
        if private := self.registries.private.get((host, port)):
            if request.method not in ("GET", "HEAD"):
                raise NotPermitted("the operator's credentials are for downloads only")
            port = private.port
            context = ssl.create_default_context() if private.secure else None
            headers = [(name, value) for name, value in headers if name in DOWNLOAD_HEADERS]
            headers.append(("authorization", private.authorization))
        reader, writer = await self._connect(host, port)
        if context:
            await writer.start_tls(context, server_hostname=host)
        headers += [("host", host if port in (80, 443) else f"{host}:{port}"), ("connection", "close")]
        lines = [f"{request.method} {request.path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers)]
        writer.write("\r\n".join([*lines, "", ""]).encode("latin-1"))
        return reader, writer

    async def _connect(self, host: str, port: int) -> StreamPair:
        is_registry = (host, port) in self.registries.origins
        if not is_registry and self.allowed is not None and f"{host}:{port}" not in self.allowed:
            raise NotPermitted("the base's set-up did not use it")
        outer = self.registries.outer_proxy
        if outer and proxy_bypass_environment(host, {"no": self.registries.no_proxy}):
            outer = None
        addresses = await _addresses(host)
        if not is_registry and any(map(is_internal, addresses)):
            raise NotPermitted("it is an internal address that the operator's index settings do not name")
        self.unreachable.add(host)  # Until it answers, which covers a time-out too.
        stream = await (_tunnel(outer, host, port) if outer else _dial(addresses, port))
        self.unreachable.discard(host)
        self.reached.add(f"{host}:{port}")
        return stream


async def _addresses(host: str) -> list[str]:
    """Resolve a name. Failing to is no error: behind the operator's own proxy, public names often do not resolve."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except socket.gaierror:
        return []
    return [str(info[4][0]) for info in found]


async def _dial(addresses: list[str], port: int) -> StreamPair:
    """Connect to the addresses that were checked. A second look-up of the name could give others."""
    for address in addresses:
        with suppress(OSError):
            return await asyncio.open_connection(address, port)
    raise ConnectionError("No address answered.")


async def _tunnel(outer: SplitResult, host: str, port: int) -> StreamPair:
    """Connect through the operator's own proxy."""
    reader, writer = await asyncio.open_connection(outer.hostname, outer.port or 80)
    credentials = f"Proxy-Authorization: {authorization(outer)}\r\n" if outer.username else ""
    writer.write(f"CONNECT {host}:{port} HTTP/1.1\r\nHost: {host}:{port}\r\n{credentials}\r\n".encode())
    if b" 200" not in (await reader.readuntil(b"\r\n\r\n"))[:13]:
        writer.close()
        raise ConnectionError("The operator's proxy refused.")
    return reader, writer


def _http_response(status: str) -> bytes:
    headers = "Proxy-Authenticate: Basic realm=arcus\r\nContent-Length: 0\r\nConnection: close"
    return f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n".encode()


async def _relay(client: StreamPair, upstream: StreamPair) -> None:
    async def copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError):
            while data := await reader.read(1 << 16):
                writer.write(data)
                await writer.drain()

    await asyncio.gather(copy(client[0], upstream[1]), copy(upstream[0], client[1]))
