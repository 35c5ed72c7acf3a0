"""Whose repositories Arcus works on. Anyone can install a public App, and would spend the operator's money."""

from bot.services.service import Service


async def is_allowed(service: Service, owner: str) -> bool:
    return service.settings.serves(owner, "" if service.settings.allowed_owners else await _app_owner(service))


async def _app_owner(service: Service) -> str:
    if (known := await service.store.repositories.app_owner()) is not None:
        return known
    login: str = ((await service.github.get("app"))["owner"] or {}).get("login", "").lower()  # an enterprise has none
    await service.store.repositories.save_app_owner(login)
    return login
