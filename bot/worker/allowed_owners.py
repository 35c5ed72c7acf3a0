"""Whose repositories Arcus works on. Anyone can install a public App, and would spend the operator's money."""

from dataclasses import dataclass

from bot.base.settings import Settings
from bot.github.client import GitHubApp
from bot.store.repositories import InstalledRepositories


@dataclass(frozen=True)
class AllowedOwners:
    settings: Settings
    github: GitHubApp
    repositories: InstalledRepositories

    async def allows(self, owner: str) -> bool:
        """Whether the operator lists this owner or, with no list, whether it owns the App."""
        app_owner = "" if self.settings.allowed_owners else await self._app_owner()
        return self.settings.serves(owner, app_owner)

    async def _app_owner(self) -> str:
        if (saved := await self.repositories.app_owner()) is not None:
            return saved
        owner = (await self.github.get("app"))["owner"] or {}
        login: str = owner.get("login", "").lower()  # an enterprise has none
        await self.repositories.save_app_owner(login)
        return login
