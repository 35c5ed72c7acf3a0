"""Shares what GitHub tells one worker about an installation's rate limits, so that all workers obey it."""

from typing import Literal

import httpx
import structlog

from bot.github.errors import RateLimited, until_reset
from bot.store.rate_limits import RateLimits

log = structlog.get_logger()

Api = Literal["rest", "graphql"]  # each has an hourly quota of its own

LOW_SHARE = 0.2  # with less than this share of the quota left, optional calls wait
LONGEST_HOLD_SECONDS = 900


class Quota:
    def __init__(self, limits: RateLimits, installation_id: int) -> None:
        self._limits, self._installation_id = limits, installation_id

    async def refuse_if_held(self, api: Api) -> None:
        """Raise `RateLimited` while a limit is in force. GitHub may ban an App that keeps calling."""
        if seconds := await self._limits.held_for(self._installation_id, api):
            raise RateLimited(429, "The rate limit is still in force.", seconds)

    async def hold(self, api: Api, limit: RateLimited) -> float:
        """Stop all workers' calls, and return for how long. If GitHub does not say, each limit in a row doubles it."""
        held = api if limit.primary else None
        seconds = limit.retry_after
        if limit.wait_is_stated:
            await self._limits.hold(self._installation_id, held, seconds)
        else:
            seconds = await self._limits.hold_with_backoff(self._installation_id, held, seconds, LONGEST_HOLD_SECONDS)
        log.warning("rate limited", installation=self._installation_id, seconds=round(seconds), cause=limit.message)
        return seconds

    async def note(self, api: Api, headers: httpx.Headers) -> None:
        """Read how much quota is left from a response. An Enterprise Server with its limits off does not say."""
        limit, left = headers.get("x-ratelimit-limit", ""), headers.get("x-ratelimit-remaining", "")
        seconds = until_reset(headers)
        if not (limit.isdecimal() and left.isdecimal() and seconds):
            return
        if int(left) == 0:
            await self._limits.hold(self._installation_id, api, seconds)
        if api == "rest" and int(left) < LOW_SHARE * int(limit):
            await self._limits.mark_quota_low(self._installation_id, seconds)

    async def low_for(self) -> float:
        """For how many seconds the rest of the hour's quota is kept for needed calls. Usually 0."""
        return await self._limits.quota_low_for(self._installation_id)
