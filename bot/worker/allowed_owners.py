"""Whose repositories Arcus works on. Anyone can install a public App, and would spend the operator's money."""

from typing import Any

from bot.services.service import Service

_APP_OWNER = "arcus:app-owner"
_KNOWN_SECONDS = 60  # an account can be renamed


async def is_allowed(service: Service, owner: str) -> bool:
    return service.settings.serves(owner, "" if service.settings.allowed_owners else await _app_owner(service))


async def _app_owner(service: Service) -> str:
    redis: Any = service.redis
    if (known := await redis.get(_APP_OWNER)) is not None:
        return str(known.decode())
    login: str = ((await service.github.get("app"))["owner"] or {}).get("login", "").lower()  # an enterprise has none
    await redis.set(_APP_OWNER, login, ex=_KNOWN_SECONDS)
    return login
