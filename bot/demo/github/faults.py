"""Makes the stand-in fail on request, in the ways that GitHub does."""

from dataclasses import dataclass, field
from enum import Enum, auto
from fnmatch import fnmatchcase
from typing import Generic, TypeVar

from bot.demo.github.errors import ApiError

T = TypeVar("T")

SECONDARY_LIMIT = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."


class DeliveryFault(Enum):
    DROP = auto()
    HOLD = auto()
    REPEAT = auto()


@dataclass(frozen=True)
class CallFailure:
    error: ApiError
    landed: bool = False


@dataclass
class _Rule(Generic[T]):
    effect: T
    pattern: str
    times: int | None


@dataclass
class Faults:
    """The faults to inject.

    Patterns are globs. `times=None` lasts until `clear()`. Only the App's calls fail, never a person's.
    """

    token_lifetime: float = 3600
    hourly_quota: int = 5000
    quota_seconds: int = 3600
    write_limits: dict[int, int] = field(default_factory=dict)  # so many writes, by the seconds in which they count
    refused_refs: list[str] = field(default_factory=list)
    refuse_drafts: bool = False
    refuse_merged_workflows: bool = False
    lacks_sub_issues: bool = False
    lfs_is_full: bool = False
    enterprise_server: bool = False
    require_signed_commits: bool = False
    protected_by_signatures: list[str] = field(default_factory=list)
    token_generation: int = field(default=0, init=False)
    _delivery_rules: list[_Rule[DeliveryFault]] = field(default_factory=list, init=False)
    _call_rules: list[_Rule[CallFailure]] = field(default_factory=list, init=False)

    @property
    def links_issues(self) -> bool:
        return not (self.lacks_sub_issues or self.enterprise_server)

    def drop(self, event: str = "*", *, times: int | None = 1) -> None:
        """Never sends the next deliveries that match, such as `issues.labeled`."""
        self._delivery_rules.append(_Rule(DeliveryFault.DROP, event, times))

    def hold(self, event: str = "*", *, times: int | None = 1) -> None:
        """Keeps deliveries back until `StandInGitHub.release`, so that later ones overtake them."""
        self._delivery_rules.append(_Rule(DeliveryFault.HOLD, event, times))

    def repeat(self, event: str = "*", *, times: int | None = 1) -> None:
        self._delivery_rules.append(_Rule(DeliveryFault.REPEAT, event, times))

    def bad_gateway(self, call: str, *, landed: bool = True, times: int | None = 1) -> None:
        """Answers 502 to calls such as `POST */comments`, after carrying them out if `landed`."""
        self._call_rules.append(_Rule(CallFailure(ApiError(502, "Server Error"), landed), call, times))

    def secondary_limit(
        self, call: str = "*", *, times: int | None = 1, status: int = 403, retry_after: int | None = None
    ) -> None:
        headers = {} if retry_after is None else {"retry-after": str(retry_after)}
        self._call_rules.append(_Rule(CallFailure(ApiError(status, SECONDARY_LIMIT, headers=headers)), call, times))

    def refuse(self, call: str, status: int, message: str, *, times: int | None = 1) -> None:
        self._call_rules.append(_Rule(CallFailure(ApiError(status, message)), call, times))

    def expire_tokens(self) -> None:
        self.token_generation += 1

    def clear(self) -> None:
        """Remove the faults of deliveries and calls."""
        self._delivery_rules.clear()
        self._call_rules.clear()

    def unspent(self) -> list[str]:
        """The patterns of the calls that were to fail and have not been made."""
        return [rule.pattern for rule in self._call_rules if rule.times]

    def for_delivery(self, event: str) -> DeliveryFault | None:
        return _take(self._delivery_rules, event)

    def for_call(self, method: str, path: str) -> CallFailure | None:
        """The fault that this call meets, if any.

        Git's own calls fail only by a pattern that names them, such as `POST */git-receive-pack`.
        """
        rules = [rule for rule in self._call_rules if ("/git-" in rule.pattern) == path.endswith("-pack")]
        return _take(rules, f"{method} {path}")


def _take(rules: list[_Rule[T]], subject: str) -> T | None:
    for rule in rules:
        if rule.times != 0 and fnmatchcase(subject, rule.pattern):
            if rule.times is not None:
                rule.times -= 1
            return rule.effect
    return None
