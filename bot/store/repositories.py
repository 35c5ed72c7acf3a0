"""The repositories that the App is installed on, and who owns the App."""

from dataclasses import dataclass

from pydantic import BaseModel

from bot.store.commands import Redis
from bot.store.keys import repository_key
from handlers.events import RepositoryInfo
from stages.toolkit.base.formats import Format

_APP_OWNER = "arcus:app-owner"
_APP_OWNER_SECONDS = 60  # an account can be renamed


class InstalledRepository(BaseModel):
    """A repository's current name and addresses, and the installation through which Arcus reaches it."""

    format: Format = 1
    installation_id: int
    repository: RepositoryInfo
    require_prefix: bool = False  # from its configuration, so that Arcus suggests commands in a form that it accepts

    @property
    def owner(self) -> str:
        return self.repository.full_name.partition("/")[0]


@dataclass(frozen=True)
class InstalledRepositories:
    _redis: Redis

    async def find(self, repository_id: int) -> InstalledRepository | None:
        stored = await self._redis.get(installed_key(repository_id))
        return InstalledRepository.model_validate_json(stored) if stored else None

    async def load(self, repository_id: int) -> InstalledRepository:
        """For a repository that has a run or a poll, and so is known."""
        installed = await self.find(repository_id)
        if installed is None:
            raise LookupError(f"Redis has no record of repository {repository_id}.")
        return installed

    async def save(self, installed: InstalledRepository) -> None:
        await self._redis.set(installed_key(installed.repository.id), installed.model_dump_json())

    async def app_owner(self) -> str | None:
        """The login of the App's owner, if it was saved within the last minute."""
        login = await self._redis.get(_APP_OWNER)
        return None if login is None else login.decode()

    async def save_app_owner(self, login: str) -> None:
        await self._redis.set(_APP_OWNER, login, ex=_APP_OWNER_SECONDS)


def installed_key(repository_id: int) -> str:
    return repository_key(repository_id, "home")
