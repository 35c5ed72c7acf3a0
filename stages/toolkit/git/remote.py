"""A remote repository: its address, its credentials, and why it refuses a push."""

import base64
from dataclasses import dataclass, field

from stages.toolkit.git.process import GitError, GitOutput

_SIGNS_OF_BEING_BEHIND = ("fetch first", "non-fast-forward", "cannot lock ref", "failed to update ref")


class PushRefused(GitError):
    """The remote refused a push. `behind` means that it has commits which the pushed ref lacks."""

    def __init__(self, reason: str, behind: bool) -> None:
        super().__init__(reason)
        self.reason = reason
        self.behind = behind


def push_failure(output: GitOutput) -> GitError:
    """Make the error for a failed `git push --porcelain`."""
    refusals = [line.split("\t")[-1] for line in output.text.splitlines() if line.startswith("!")]
    if not refusals:
        return GitError(f"git push failed: {output.stderr}")
    from_remote = [line for line in output.stderr.splitlines() if line.startswith("remote:")]
    explanation = [line.removeprefix("remote:").strip() for line in from_remote]
    behind = any(sign in refusal for sign in _SIGNS_OF_BEING_BEHIND for refusal in refusals)
    return PushRefused("\n".join(filter(None, [*refusals, *explanation])), behind)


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
        """Return git settings that send the token to this address alone."""
        return {f"http.{self.url}.extraHeader": f"{name}: {value}" for name, value in self.headers().items()}

    def environment(self) -> dict[str, str]:
        """Return variables that send all of git's requests through the proxy, if there is one."""
        if not self.proxy:
            return {}
        return {"http_proxy": self.proxy, "https_proxy": self.proxy, "no_proxy": "", "NO_PROXY": ""}
