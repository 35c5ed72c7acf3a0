"""The operator's package-index settings, as set-up gets them: without their credentials."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import unquote, urlsplit

INDEX_VARIABLES = (
    *("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL"),
    *("NPM_CONFIG_REGISTRY", "npm_config_registry", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY"),
    *("GOPROXY", "GOSUMDB", "GONOSUMDB", "RUSTUP_DIST_SERVER", "UV_PYTHON_INSTALL_MIRROR"),
)
CERTIFICATE_VARIABLES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
    *("GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO"),
)
# Arcus installs with uv, which does not read pip's settings.
SAME_SETTING = {"PIP_INDEX_URL": "UV_DEFAULT_INDEX", "PIP_EXTRA_INDEX_URL": "UV_INDEX"}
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

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> Self:
        registries = cls()
        for name in filter(environ.get, CERTIFICATE_VARIABLES):
            registries.environment[name] = environ[name]
            registries.certificates.append(Path(environ[name]).absolute())
        for name in filter(environ.get, INDEX_VARIABLES):
            value = URL.sub(lambda match: registries._add(match[0]), environ[name])
            registries.environment |= {name: value, SAME_SETTING.get(name, name): value}
        return registries

    def _add(self, address: str) -> str:
        url = urlsplit(address)
        host, secure = url.hostname or "", url.scheme == "https"
        port = url.port or (443 if secure else 80)
        self.origins.add((host, port))
        if url.username is None:
            return address
        user, password = unquote(url.username), unquote(url.password or "")
        basic = base64.b64encode(f"{user}:{password}".encode()).decode()
        self.private[host, url.port or 80] = PrivateRegistry(
            port, secure, f"Basic {basic}" if user else f"Bearer {password}"
        )
        return url._replace(scheme="http", netloc=url.netloc.rpartition("@")[2]).geturl()
