"""The rate limits of the App's installations."""

import time
from collections import Counter, defaultdict

from starlette.responses import Response

from bot.demo.github.auth import Caller
from bot.demo.github.errors import ApiError
from bot.demo.github.faults import SECONDARY_LIMIT, Faults


class Limits:
    """Each installation has one quota for REST, which is the resource `core`, and one for `graphql`."""

    def __init__(self, faults: Faults) -> None:
        self._faults = faults
        self._started = int(time.time())
        self._used: Counter[tuple[int, str, int]] = Counter()
        self._writes: defaultdict[int, list[float]] = defaultdict(list)

    def admit(self, actor: Caller, resource: str, *, writes: bool) -> None:
        if not self._apply_to(actor):
            return
        if self._used[_account(actor), resource, self._reset] >= self._faults.hourly_quota:
            spent = "API rate limit exceeded for installation."
            if resource == "graphql":
                raise ApiError(200, spent, [{"type": "RATE_LIMITED", "message": spent}])
            raise ApiError(403, spent)
        if writes and self._faults.write_limits:
            made, now = self._writes[_account(actor)], time.time()
            if any(sum(at > now - span for at in made) >= most for span, most in self._faults.write_limits.items()):
                raise ApiError(403, SECONDARY_LIMIT)
            made.append(now)

    def charge(self, actor: Caller, resource: str, response: Response) -> None:
        if not self._apply_to(actor):
            return
        limit, key = self._faults.hourly_quota, (_account(actor), resource, self._reset)
        used = self._used[key] = min(limit, self._used[key] + (response.status_code != 304))
        quota = {"limit": limit, "used": used, "remaining": limit - used, "reset": self._reset, "resource": resource}
        response.headers.update({f"x-ratelimit-{name}": str(value) for name, value in quota.items()})

    def _apply_to(self, actor: Caller) -> bool:
        return actor.kind == "installation" and not self._faults.enterprise_server

    @property
    def _reset(self) -> int:
        span = self._faults.quota_seconds
        return self._started + span * (1 + (int(time.time()) - self._started) // span)


def _account(actor: Caller) -> int:
    return next((repository.owner.id for repository in actor.repositories), 0)
