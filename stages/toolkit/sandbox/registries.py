"""Reads the operator's package-index settings. Set-up gets them without credentials, which the proxy adds."""

import base64
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import SplitResult, quote, unquote, urlsplit

from stages.toolkit.base.parsing import Unparsable, parse_ini

INDEX_VARIABLES = (
    *("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL"),
    *("NPM_CONFIG_REGISTRY", "npm_config_registry", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY"),
    *("GOPROXY", "GOSUMDB", "GONOSUMDB", "RUSTUP_DIST_SERVER", "UV_PYTHON_INSTALL_MIRROR", "MAVEN_MIRROR_URL"),
)
CERTIFICATE_VARIABLES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
    *("GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO"),
)
# Arcus installs with uv, which does not read pip's settings, and npm prefers the lower-case name.
SAME_SETTING = {
    "PIP_INDEX_URL": "UV_DEFAULT_INDEX",
    "PIP_EXTRA_INDEX_URL": "UV_INDEX",
    "NPM_CONFIG_REGISTRY": "npm_config_registry",
}
ON_DISK = re.compile(r"file:[^\s,|]+[,|]?")  # Its links may lead anywhere on the machine, so set-up goes without it.
URL = re.compile(r"https?://[^\s,|]+")


@dataclass(frozen=True)
class PrivateRegistry:
    port: int
    secure: bool
    authorization: str = field(repr=False)


@dataclass
class Registries:
    environment: dict[str, str] = field(default_factory=dict)
    certificates: list[Path] = field(default_factory=list)
    origins: set[tuple[str, int]] = field(default_factory=set)
    # Set-up asks for these over plain HTTP, so that the proxy can add the credentials and the TLS.
    private: dict[tuple[str, int], PrivateRegistry] = field(default_factory=dict)
    outer_proxy: SplitResult | None = field(default=None, repr=False)
    no_proxy: str = ""

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> Self:
        registries = cls()
        for name in filter(environ.get, CERTIFICATE_VARIABLES):
            registries.environment[name] = environ[name]
            registries.certificates.append(Path(environ[name]).absolute())
        home = Path(environ.get("HOME") or Path.home())
        named = {name: environ[name] for name in filter(environ.get, INDEX_VARIABLES)}
        for name, setting in {**_pip_settings(home), **_npm_settings(home), **named}.items():
            if value := URL.sub(lambda match: registries._add(match[0]), ON_DISK.sub("", setting)).strip():
                registries.environment |= {name: value, SAME_SETTING.get(name, name): value}
        if outer := environ.get("HTTPS_PROXY") or environ.get("https_proxy"):
            registries.outer_proxy = urlsplit(outer if "://" in outer else f"http://{outer}")
            registries.no_proxy = environ.get("NO_PROXY") or environ.get("no_proxy") or ""
        return registries

    def _add(self, address: str) -> str:
        """Record a registry, and return the address by which set-up reaches it."""
        url = urlsplit(address)
        host, secure = url.hostname or "", url.scheme == "https"
        port = url.port or (443 if secure else 80)
        self.origins.add((host, port))
        if url.username is None:
            return address
        self.private[host, url.port or 80] = PrivateRegistry(port, secure, authorization(url))
        return url._replace(scheme="http", netloc=url.netloc.rpartition("@")[2]).geturl()


def authorization(url: SplitResult) -> str:
    """Return the header for the credentials in a URL. A password with no user is a bearer token."""
    user, password = unquote(url.username or ""), unquote(url.password or "")
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}" if user else f"Bearer {password}"


def _pip_settings(home: Path) -> dict[str, str]:
    settings: dict[str, str] = {}
    for file in (Path("/etc/pip.conf"), home / ".pip/pip.conf", home / ".config/pip/pip.conf"):
        with suppress(OSError, Unparsable):
            settings |= parse_ini(file.read_text(encoding="utf-8", errors="replace")).get("global", {})
    names = {"index-url": "PIP_INDEX_URL", "extra-index-url": "PIP_EXTRA_INDEX_URL"}
    return {name: value for key, name in names.items() if (value := settings.get(key))}


def _npm_settings(home: Path) -> dict[str, str]:
    try:
        text = (home / ".npmrc").read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return {}
    entries = {key.strip(): value.strip() for key, _, value in (line.partition("=") for line in text.splitlines())}
    settings = {}
    for key, address in entries.items():
        if re.fullmatch(r"(@[\w.-]+:)?registry", key):
            place = address.partition(":")[2].rstrip("/")
            token = entries.get(f"{place}/:_authToken")
            settings[f"npm_config_{key}"] = address.replace("//", f"//:{quote(token, '')}@", 1) if token else address
    return settings
