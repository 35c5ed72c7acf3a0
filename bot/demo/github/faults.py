"""What GitHub does on a bad day, on request."""

from dataclasses import dataclass, field
from enum import Enum, auto
from fnmatch import fnmatchcase


class Mishap(Enum):
    DROP = auto()
    HOLD = auto()
    REPEAT = auto()
    BAD_GATEWAY_BEFORE = auto()
    BAD_GATEWAY_AFTER = auto()
    SECONDARY_LIMIT = auto()


@dataclass
class _Rule:
    mishap: Mishap
    pattern: str
    times: int | None


@dataclass
class Faults:
    """Patterns are globs. `times=None` lasts until `clear()`. Only the App's calls fail, never a person's."""

    token_lifetime: float = 3600
    hourly_quota: int = 5000
    refused_refs: list[str] = field(default_factory=list)
    refuse_drafts: bool = False
    lacks_sub_issues: bool = False
    require_signed_commits: bool = False
    token_generation: int = field(default=0, init=False)
    _delivery_rules: list[_Rule] = field(default_factory=list, init=False)
    _call_rules: list[_Rule] = field(default_factory=list, init=False)

    def drop(self, event: str = "*", *, times: int | None = 1) -> None:
        """Never sends the next deliveries that match, such as `issues.labeled`."""
        self._delivery_rules.append(_Rule(Mishap.DROP, event, times))

    def hold(self, event: str = "*", *, times: int | None = 1) -> None:
        """Keeps deliveries back until `StandInGitHub.release`, so that later ones overtake them."""
        self._delivery_rules.append(_Rule(Mishap.HOLD, event, times))

    def repeat(self, event: str = "*", *, times: int | None = 1) -> None:
        self._delivery_rules.append(_Rule(Mishap.REPEAT, event, times))

    def bad_gateway(self, call: str, *, landed: bool = True, times: int | None = 1) -> None:
        """Answers 502 to calls such as `POST */comments`, after carrying them out if `landed`."""
        mishap = Mishap.BAD_GATEWAY_AFTER if landed else Mishap.BAD_GATEWAY_BEFORE
        self._call_rules.append(_Rule(mishap, call, times))

    def secondary_limit(self, call: str = "*", *, times: int | None = 1) -> None:
        self._call_rules.append(_Rule(Mishap.SECONDARY_LIMIT, call, times))

    def expire_tokens(self) -> None:
        self.token_generation += 1

    def clear(self) -> None:
        """Ends the mishaps of deliveries and calls."""
        self._delivery_rules.clear()
        self._call_rules.clear()

    def for_delivery(self, event: str) -> Mishap | None:
        return _take(self._delivery_rules, event)

    def for_call(self, method: str, path: str) -> Mishap | None:
        return _take(self._call_rules, f"{method} {path}")


def _take(rules: list[_Rule], subject: str) -> Mishap | None:
    for rule in rules:
        if rule.times != 0 and fnmatchcase(subject, rule.pattern):
            if rule.times is not None:
                rule.times -= 1
            return rule.mishap
    return None
