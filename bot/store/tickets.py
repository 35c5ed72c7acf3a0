"""The digests of the dashboard's sign-in links and sessions. `bot.server.dashboard.tickets` makes and checks them."""

from dataclasses import dataclass

from bot.store.commands import Redis


@dataclass(frozen=True)
class TicketDigests:
    _redis: Redis

    async def add(self, kind: str, digest: str, seconds: int) -> None:
        await self._redis.set(_key(kind, digest), 1, ex=seconds)

    async def has(self, kind: str, digest: str) -> bool:
        return bool(await self._redis.exists(_key(kind, digest)))

    async def remove(self, kind: str, digest: str) -> bool:
        """True for the one caller that removed it."""
        return bool(await self._redis.delete(_key(kind, digest)))


def _key(kind: str, digest: str) -> str:
    return f"arcus:ticket:{kind}:{digest}"
