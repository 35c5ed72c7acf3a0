"""Another repository, and what Arcus sends to be let in."""

import base64
from dataclasses import dataclass, field

from stages.toolkit.git.process import GitError


class PushRefused(GitError):
    """The remote answered no. `behind` means that it has commits which the pushed ref lacks."""

    def __init__(self, reason: str, behind: bool) -> None:
        super().__init__(reason)
        self.reason = reason
        self.behind = behind


@dataclass(frozen=True)
class Remote:
    url: str  # or the absolute path of a repository on this machine
    token: str | None = field(default=None, repr=False)
    proxy: str | None = field(default=None, repr=False)

    @property
    def is_local(self) -> bool:
        return self.url.startswith("/")

    def headers(self) -> dict[str, str]:
        credentials = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        return {"Authorization": f"Basic {credentials}"} if self.token else {}

    def settings(self) -> dict[str, str]:
        return {f"http.{self.url}.extraHeader": f"{name}: {value}" for name, value in self.headers().items()}

    def environment(self) -> dict[str, str]:
        proxies = dict.fromkeys(("http_proxy", "https_proxy"), self.proxy or "")
        return proxies | {"no_proxy": "", "NO_PROXY": ""} if self.proxy else {}
