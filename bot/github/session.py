"""Sends requests with an installation's token, within its rate limits."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import httpx

from bot.github.errors import GitHubRefused, GitHubUnavailable, NoToken, RateLimited, tolerating
from bot.github.pacing import Pacer, WritePriority
from bot.github.quota import Api, Quota
from bot.github.transport import ApiRequest, Transport, json_of
from stages.toolkit.base.json_object import Json

_TOKEN_MARGIN_SECONDS = 600  # enough for a slow clone or push
_NEW_TOKEN_SECONDS = 1  # for a token to reach all of GitHub's servers


class InstallationToken:
    """A token that is renewed before it expires. githubkit's own cache would keep one that GitHub has refused."""

    def __init__(self, as_app: Transport, installation_id: int, scope: Json) -> None:
        self._as_app = as_app
        self._request = ApiRequest("POST", f"app/installations/{installation_id}/access_tokens", scope, repeatable=True)
        self._minting = asyncio.Lock()
        self._value, self._expires = "", 0.0

    async def get(self, refused: str | None = None) -> str:
        """The current token. If that is the `refused` one, a new one."""
        async with self._minting:
            if self._value == refused or self._expires - time.time() < _TOKEN_MARGIN_SECONDS:
                try:
                    minted = json_of(await self._as_app.send(self._request))
                except GitHubRefused as refusal:
                    raise NoToken(refusal) from None
                self._value, self._expires = minted["token"], datetime.fromisoformat(minted["expires_at"]).timestamp()
            return self._value


@dataclass(frozen=True)
class ApiSession:
    transport: Transport
    token: InstallationToken
    quota: Quota | None
    pacer: Pacer | None

    async def send(
        self,
        request: ApiRequest,
        priority: WritePriority | None = None,
        api: Api = "rest",
        check: Callable[[httpx.Response], Any] = lambda _: None,
    ) -> httpx.Response:
        """Send a request. Give `priority` for a write. `check` raises the errors that a successful status can hide."""
        await self._wait_for_turn(priority, api)
        try:
            response = await self._with_live_token(request)
            check(response)
        except RateLimited as limit:
            if self.quota:
                limit.retry_after = await self.quota.hold(api, limit)
            raise
        if self.quota:
            await self.quota.note(api, response.headers)
        return response

    async def _wait_for_turn(self, priority: WritePriority | None, api: Api) -> None:
        if self.quota is None:
            return
        await self.quota.refuse_if_held(api)
        if priority is WritePriority.OPTIONAL and (seconds := await self.quota.low_for()):
            raise RateLimited(429, "What is left of the hourly quota is kept for needed calls.", seconds)
        if priority is not None and self.pacer:
            await self.pacer.wait_for_turn(priority)
            await self.quota.refuse_if_held(api)

    async def _with_live_token(self, request: ApiRequest) -> httpx.Response:
        """Send the request, and again with a new token after a 401. Nothing was done then, so even a write is safe."""
        token = await self.token.get()
        if response := await self._unless_unauthorized(request, token):
            return response
        token = await self.token.get(refused=token)
        for pause in (0, _NEW_TOKEN_SECONDS):
            await asyncio.sleep(pause)
            if response := await self._unless_unauthorized(request, token):
                return response
        raise GitHubUnavailable(401, "It refuses a token that it has just issued.")

    async def _unless_unauthorized(self, request: ApiRequest, token: str) -> httpx.Response | None:
        with tolerating(401):
            return await self.transport.send(request, token)
        return None
