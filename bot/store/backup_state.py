"""Which repositories have had their runs restored from backups, and which key signs the backups."""

from dataclasses import dataclass

from bot.store.commands import Redis
from bot.store.keys import repository_key

_SIGNING_KEY = "arcus:signing-key"
_ALL_RESTORED = "all"


@dataclass(frozen=True)
class BackupState:
    """`reader` stands for the formats and keys that a worker can read. What one had to skip, another tries again."""

    _redis: Redis

    async def is_restored(self, repository_id: int, reader: str) -> bool:
        stored = await self._redis.get(repository_key(repository_id, "restored"))
        return stored is not None and stored.decode() in (_ALL_RESTORED, reader)

    async def mark_restored(self, repository_id: int, reader: str, *, completely: bool) -> None:
        await self._redis.set(repository_key(repository_id, "restored"), _ALL_RESTORED if completely else reader)

    async def signing_key(self) -> str | None:
        """The fingerprint of the key with which a worker last started."""
        stored = await self._redis.get(_SIGNING_KEY)
        return stored.decode() if stored else None

    async def save_signing_key(self, fingerprint: str) -> None:
        await self._redis.set(_SIGNING_KEY, fingerprint)
