"""Tickets: random values that stand in for the operator's token for a while, so it is in no URL or cookie."""

import hmac
import secrets
from dataclasses import dataclass, field
from typing import Literal

from bot.base.durations import DAY, HOUR
from bot.store.tickets import TicketDigests

Kind = Literal["link", "session", "state"]

LINK_PARAMETER = "link"
SECONDS: dict[Kind, int] = {"link": HOUR, "session": 30 * DAY, "state": HOUR}  # GitHub gives set-up an hour


@dataclass(frozen=True)
class Tickets:
    """Issues and checks tickets. Redis holds only a digest keyed by the token, so a new token revokes them all."""

    digests: TicketDigests
    token: str = field(repr=False)

    async def issue(self, kind: Kind) -> str:
        text = secrets.token_urlsafe(24)
        await self.digests.add(kind, self.digest(text), SECONDS[kind])
        return text

    async def is_valid(self, kind: Kind, text: str) -> bool:
        return bool(text and await self.digests.has(kind, self.digest(text)))

    async def use_up(self, kind: Kind, text: str) -> bool:
        """Delete the ticket, and return whether it was valid. That is true for one caller only."""
        return bool(text and await self.digests.remove(kind, self.digest(text)))

    async def link(self, url: str) -> str:
        """A link that signs one browser in."""
        return f"{url}?{LINK_PARAMETER}={await self.issue('link')}"

    def digest(self, text: str) -> str:
        return hmac.digest(self.token.encode(), text.encode(errors="replace"), "sha256").hex()

    def is_token(self, text: str) -> bool:
        """Compare with the operator's token in constant time, whatever the text's length."""
        return hmac.compare_digest(self.digest(text.strip()), self.digest(self.token))
